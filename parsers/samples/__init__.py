"""Prompts and completions: their fields, and the files that hold them."""
