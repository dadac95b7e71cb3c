"""Finding logs, assembling runs, loading and following."""
