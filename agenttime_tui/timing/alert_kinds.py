"""The kinds of alert, which the settings name too."""

from typing import Literal

AlertKind = Literal[
    "rate_limit", "needs_resume", "needs_permission", "stall", "retry_loop", "outlier", "straggler",
    "not_converging", "repeated_work", "agent_lost", "client_gone", "limit_ahead", "run_end",
]  # fmt: skip
