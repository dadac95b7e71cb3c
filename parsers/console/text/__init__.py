"""What the readers of all kinds of line look for: counters, named numbers, words and shapes."""
