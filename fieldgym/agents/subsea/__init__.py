"""Scripted policies for the subsea tasks, and mission files."""
