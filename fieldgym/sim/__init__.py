"""A batch of worlds, their snapshots, and pictures of them."""
