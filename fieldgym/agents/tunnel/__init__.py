"""The scripted team of the tunnel search."""
