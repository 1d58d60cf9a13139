"""Batches of worlds, their snapshots, random streams and kernels."""
