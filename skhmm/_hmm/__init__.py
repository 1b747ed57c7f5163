"""Hidden Markov models: from counts to tables, and from tables to lattices."""
