"""Hidden Markov models for tagging and word segmentation, in scikit-learn's style."""

__version__ = "0.1.0"
