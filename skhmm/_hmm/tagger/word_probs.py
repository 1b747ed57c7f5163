"""P(word), which no path depends on but a sentence's likelihood does."""

import numpy as np

from skhmm._numba.compile import kernel, unsigned
from skhmm._structures.hashing import ABSENT
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import INTEGER_MARK


class WordProbs:
    """By Witten-Bell: unseen words share a count of one for each known word, by their letters."""

    def __init__(self, vocabulary: Spans, counts: np.ndarray) -> None:
        counts = np.maximum(np.append(counts, np.minimum(counts, 1).sum()), 1e-12)
        self._words = np.log(counts / counts.sum())
        # NUL ends a word, and the last entry serves every code point beyond the others.
        letters = np.bincount(np.append(vocabulary.codes, 0)).astype(np.float64)
        letters[0] = len(vocabulary.starts)
        each, total = np.count_nonzero(letters) / INTEGER_MARK, letters.sum()
        self._letters = np.log((np.append(letters, 0) + each) / (total + each * INTEGER_MARK))

    def log_sums(self, spans: Spans, words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the sum of log P(word) over each sentence."""
        return _log_sums(self._words, self._letters, spans, words, lengths)


@kernel
def _log_sums(
    by_word: np.ndarray, by_letter: np.ndarray, spans: Spans, words: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    sums, token = np.empty(len(lengths)), 0
    for sentence in range(len(lengths)):
        total = 0.0
        for _ in range(lengths[sentence]):
            total += by_word[words[token]]
            if words[token] == ABSENT:
                total += by_letter[0]
                for index in range(spans.starts[token], spans.stops[token]):
                    total += by_letter[unsigned(min(spans.codes[index], len(by_letter) - 1))]
            token += 1
        sums[sentence] = total
    return sums
