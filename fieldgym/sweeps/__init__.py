"""Training or evaluating over seeds and a grid of settings: jobs, the workers that run them, and their table."""
