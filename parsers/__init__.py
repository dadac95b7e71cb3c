"""Logs to batches of points, a file per format. Knows nothing of runs or screens."""
