"""What a hand-written loop prints: lines with a step, headings with values under them, and columns."""
