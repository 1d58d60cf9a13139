"""Water, currents, thrusters, cables, and the control of a floating vehicle and its arm."""
