"""Live timing, alerts and forecasts for Claude Code workflows and agent sessions."""

__version__ = "0.2.0"
