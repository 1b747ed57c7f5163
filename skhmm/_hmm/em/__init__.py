"""Learning from sentences whose labels are unknown, wholly or in part."""
