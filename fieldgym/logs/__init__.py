"""Recording episodes, and the datasets that hold them."""
