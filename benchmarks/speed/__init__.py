"""Speeds, with strings in and lists out. Each module is a section."""
