"""From integer arrays to counts, tables and lattices."""
