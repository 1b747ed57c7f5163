"""From what users pass to checked rows and integer arrays."""
