"""Hash tables, tries and packed strings, as arrays that kernels can read."""
