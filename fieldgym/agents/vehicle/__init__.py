"""Scripted drivers for the car tasks."""
