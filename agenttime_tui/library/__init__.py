"""The logs and the store as one: every command's way to runs and history."""
