"""NanoTrack, the optional second opinion: its files and its runtime."""
