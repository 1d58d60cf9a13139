"""Training or evaluating over seeds and a grid of settings: jobs, workers and their table."""
