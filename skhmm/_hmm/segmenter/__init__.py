"""The contextual segmenter, and the counting that the classic one shares."""
