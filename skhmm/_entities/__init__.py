"""Entities in raw text: tokens, pieces for a tagger, tags, and confidence."""
