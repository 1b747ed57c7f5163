"""Other libraries behind `fit` and `predict`: strings in, lists out."""
