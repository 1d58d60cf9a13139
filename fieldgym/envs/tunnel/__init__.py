"""The tunnel tasks."""
