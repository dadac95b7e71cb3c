"""Tracebacks and reports of a killed job."""
