"""Wrappers that also fit other people's environments."""
