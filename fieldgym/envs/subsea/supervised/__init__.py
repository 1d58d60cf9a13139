"""What makes a job a -v1 task: its settings, channels, planner and gauge."""
