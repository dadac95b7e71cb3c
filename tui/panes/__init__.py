"""A file per pane. A pane draws a scene and turns clicks into a new view."""
