"""tqdm's progress bars: their counts, the values that they show, and their redraws."""
