"""Missions before they run: their files, their rehearsal, and random ones."""
