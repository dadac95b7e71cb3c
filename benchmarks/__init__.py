"""Speed measurements of the real app in a real pseudo-terminal."""
