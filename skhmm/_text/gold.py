"""A text tagger's training data, checked and laid out for each of its three models."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from skhmm._structures.spans import Spans
from skhmm._structures.symbols import to_codes
from skhmm._text.sentences import Words
from skhmm._unicode.characters import CATEGORY, SPACE, character_table
from skhmm._validation.checks import (
    Rows,
    check_rows,
    check_same_count,
    check_texts,
    check_weights,
    describe,
    is_ordered,
    lengths_of,
)
from skhmm._validation.gold import require_sentences
from skhmm._validation.symbols import normalised, number_symbols
from skhmm._validation.words import check_spelling, word_lengths

_EXAMPLE = '[[[("Hi", "INTJ"), ("!", "PUNCT")], [("Bye", "INTJ")]]]'
# With fewer of its sentence ends inside texts than this share, a corpus is read as running text.
_LEAST_INNER_SHARE, _JOINED_TEXTS = 0.2, 20


class TaggedTexts(NamedTuple):
    texts: list[str]
    weights: np.ndarray
    n_sentences: np.ndarray  # of each text
    words: list[list[str]]  # by sentence
    tags: list[list[Any]]

    def by_text(self, rows: Rows) -> list[list[Any]]:
        sentences, counts = iter(rows), self.n_sentences.tolist()
        return [[item for _ in range(count) for item in next(sentences)] for count in counts]


def read_tagged_texts(X: Any, y: Any, sample_weight: Any) -> TaggedTexts:
    texts, rows = check_texts(X), check_rows(y, "y", _EXAMPLE)
    check_same_count(texts, rows, ("X", "y"))
    words, tags, n_sentences = [], [], np.zeros(len(texts), np.int64)
    for index, sentences in enumerate(rows):
        for sentence in sentences:
            pairs = _check_pairs(sentence, index)
            if pairs := [(word, tag) for word, tag in pairs if word.strip()]:
                # One space stands for any whitespace inside a word, as in decoding.
                words.append([" ".join(word.split()) for word, _ in pairs])
                tags.append([tag for _, tag in pairs])
                n_sentences[index] += 1
    gold = TaggedTexts(texts, check_weights(sample_weight, len(texts)), n_sentences, words, tags)
    check_spelling(texts, gold.by_text(words), ("X", "y"))
    require_sentences(gold.weights @ n_sentences)
    return gold


def _check_pairs(sentence: Any, index: int) -> list[Any]:
    pairs = list(sentence) if is_ordered(sentence) else [sentence]
    for pair in pairs:
        is_pair = isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2
        if not is_pair or not isinstance(pair[0], str):
            raise TypeError(
                f"Text {index} of y has {describe(pair)} where a (word, tag) pair is expected. y "
                f"holds the sentences of each text, each a list of pairs, as in {_EXAMPLE}."
            )
    return pairs


def sentence_examples(gold: TaggedTexts) -> tuple[Words, np.ndarray, np.ndarray, np.ndarray]:
    """Return the arguments of `train_sentences`."""
    tags, weights = gold.by_text(gold.tags), gold.weights
    # The tagger has checked the tags, which may be None.
    labels = number_symbols([[*map(str, row)] for row in tags], "y", "tag")[1].astype(np.int64)
    lengths = lengths_of(tags)
    ends = np.zeros(len(labels), bool)
    ends[np.cumsum(lengths_of(gold.words)) - 1] = True
    spans = _locate(gold, "")
    if np.count_nonzero(lengths) > (1 - _LEAST_INNER_SHARE) * len(gold.words):
        is_spaced = 2 * np.count_nonzero(spans.starts[1:] > spans.stops[:-1]) > len(labels)
        spans = _locate(gold, " ") if is_spaced else spans
        firsts = np.arange(0, np.count_nonzero(weights), _JOINED_TEXTS)
        joined = [np.add.reduceat(values[weights > 0], firsts) for values in (lengths, weights)]
    else:
        joined = [lengths[weights > 0], weights[weights > 0]]
    kept = (weights > 0).repeat(lengths)
    words = Words(Spans(spans.codes, spans.starts[kept], spans.stops[kept]), joined[0])
    return words, ends[kept], labels[kept], joined[1]


def _locate(gold: TaggedTexts, separator: str) -> Spans:
    """Return the words in NFC, with a space wherever the texts have whitespace between two."""
    words = normalised(chain.from_iterable(gold.words))
    # Any two forms have the same length in NFD, however a word is cut from its marks.
    codes = to_codes(separator.join(normalised(gold.texts, "NFD")))
    letters = np.flatnonzero(character_table(codes)[codes, CATEGORY] != SPACE)
    stops = np.cumsum(word_lengths([normalised(words, "NFD")]))[:-1]
    is_spaced = np.append(letters[stops] > letters[stops - 1] + 1, False)
    sizes = lengths_of(words)
    starts = np.cumsum(sizes + is_spaced) - sizes - is_spaced
    spelt = np.full(starts[-1] + sizes[-1], ord(" "), np.int32)
    places = np.arange(sizes.sum()) + (np.cumsum(is_spaced) - is_spaced).repeat(sizes)
    spelt[places] = to_codes("".join(words))
    return Spans(spelt, starts, starts + sizes)
