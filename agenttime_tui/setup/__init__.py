"""Connects the status line and the hook. Nothing else writes in the client's folder."""
