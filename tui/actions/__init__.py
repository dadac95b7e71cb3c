"""What keys do: each action takes the scene and returns the next view."""
