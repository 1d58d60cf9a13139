"""Text and tables, TOML and settings, atomic writes and archives. It knows no robot."""
