"""NanoTrack, the optional network of `assisted`: its files and its runtime."""
