"""Scripted policies for the tactile tasks."""
