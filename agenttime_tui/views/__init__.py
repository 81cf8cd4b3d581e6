"""A panel's lines, a command's tables, and pictures. Pure functions."""
