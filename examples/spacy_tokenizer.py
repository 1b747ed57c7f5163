"""Use a segmenter as spaCy's tokenizer. It needs spaCy: pip install spacy."""

import spacy
from spacy.tokens import Doc
from spacy.util import get_words_and_spaces

from skhmm import HMMSegmenter


class Tokenizer:
    def __init__(self, vocab, segmenter):
        self.vocab, self.segmenter = vocab, segmenter

    def __call__(self, text):
        # spaCy keeps the whitespace, so that `doc.text` is the text and offsets point into it.
        words, spaces = get_words_and_spaces(self.segmenter.tokenize(text), text)
        return Doc(self.vocab, words, spaces)


words = [["我们", "喜欢", "春天", "。"], ["他们", "看", "书", "。"]]
segmenter = HMMSegmenter().fit(["".join(row) for row in words], words)

nlp = spacy.blank("xx")
nlp.tokenizer = Tokenizer(nlp.vocab, segmenter)
nlp.add_pipe("sentencizer")

text = "他们喜欢书。\n我们看 www.example.com 。"
doc = nlp(text)
assert doc.text == text
for sentence in doc.sents:
    print([(token.text, token.idx) for token in sentence if not token.is_space])
