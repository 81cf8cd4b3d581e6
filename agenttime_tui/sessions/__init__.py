"""Plain sessions: their clocks and tasks, and estimates of a task by its steps."""
