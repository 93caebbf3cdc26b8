"""Telling the target from the others: what is remembered of both, and who looks at it."""
