"""Keep subwords inside a segmenter's words. It needs Hugging Face's: pip install tokenizers."""

from tokenizers import Tokenizer, models, pre_tokenizers

from skhmm import HMMSegmenter

words = [["我们", "喜欢", "春天"], ["他们", "看", "书"]]
segmenter = HMMSegmenter().fit(["".join(row) for row in words], words)

pieces = ["[UNK]", "他", "##们", "喜欢", "书"]
vocabulary = {piece: number for number, piece in enumerate(pieces)}
tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
text = "他们喜欢书"


class Words:
    def pre_tokenize(self, pretokenized):
        pretokenized.split(self.split)

    def split(self, index, text):
        # Slices of a NormalizedString remember where they came from.
        return [text[start:end] for start, end in segmenter.predict_spans([str(text)])[0]]


if hasattr(pre_tokenizers.PreTokenizer, "custom"):
    # Such a pre-tokenizer cannot be saved with the tokenizer: set it after loading.
    tokenizer.pre_tokenizer = pre_tokenizers.PreTokenizer.custom(Words())
    encoding = tokenizer.encode(text)
    assert encoding.offsets == [(0, 1), (1, 2), (2, 4), (4, 5)]
else:
    # From version 1.0, tokenizers runs no Python, so spaces tell it where the words are.
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    encoding = tokenizer.compile().encode(" ".join(segmenter.tokenize(text)))

assert encoding.ids == [1, 2, 3, 4]
print([pieces[number] for number in encoding.ids])
