"""The Claude Code hook, which gives agents a clock."""
