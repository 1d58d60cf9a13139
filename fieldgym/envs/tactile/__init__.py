"""The tactile tasks."""
