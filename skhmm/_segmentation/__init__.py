"""Text as every segmenter sees it: units, lexicons, user words and answers."""
