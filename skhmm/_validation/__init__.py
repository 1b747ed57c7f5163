"""Checks on what users pass. They need neither numba nor scikit-learn."""
