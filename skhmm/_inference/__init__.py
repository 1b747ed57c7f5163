"""Algorithms on lattices. They know arrays, not words, models or scikit-learn."""
