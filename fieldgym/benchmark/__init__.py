"""The published baselines, and putting other policies beside them."""
