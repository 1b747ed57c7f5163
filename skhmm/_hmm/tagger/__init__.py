"""The contextual tagger."""
