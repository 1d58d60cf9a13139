"""The vehicle tasks."""
