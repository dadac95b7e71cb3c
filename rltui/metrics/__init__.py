"""Roles, statistics, smoothing, comparison and the metrics service."""
