"""Targets in files: saved ones, and photos."""
