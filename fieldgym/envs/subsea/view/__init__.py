"""How the subsea tasks are drawn. Boxes and points of the overlay are in its pixels."""
