"""Charts as lines of text, for the app and the commands alike."""
