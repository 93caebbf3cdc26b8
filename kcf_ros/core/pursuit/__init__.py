"""What is added to the filter: cues, the score, phases, search and the camera's motion."""
