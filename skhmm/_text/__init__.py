"""From raw text to sentences of tagged words: a segmenter, sentence ends and a tagger in a row."""
