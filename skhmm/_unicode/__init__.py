"""What Unicode says about characters, and what a word's spelling shows."""
