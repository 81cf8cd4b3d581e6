"""The alerts in force, the run's log, and the snapshot that holds them. Pure functions."""
