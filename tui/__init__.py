"""The Textual app: view state, one key table and a file per pane."""
