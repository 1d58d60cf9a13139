"""The renderer, the overlay, windows and input devices. It knows no task."""
