"""The features of the units of unspaced text."""

from collections.abc import Sequence

import numpy as np

from skhmm._crf.features import (
    Features,
    Template,
    apply_templates,
    compile_templates,
    extend,
    gated,
    single,
)
from skhmm._crf.hmm_posteriors import (
    BEST,
    IN_DOUBT,
    N_POSTERIOR_ATTRIBUTES,
    POSTERIOR_TEMPLATES,
    with_hmm_posteriors,
)
from skhmm._decoding.interface import SegmentModel
from skhmm._numba.compile import kernel, unsigned
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import START, STATES, STOP, Units
from skhmm._unicode.characters import CATEGORY, FOLDED, N_CATEGORIES, SCRIPT, character_table

# The attributes: the unit, its kind, and whether it repeats one of the two before it; then the
# lengths of the longest known words that have it in the middle, at the beginning and at the end.
UNIT, KIND, REPEATS, IN_WORD, BEGINS_WORD, ENDS_WORD, _N_ATTRIBUTES = range(
    N_POSTERIOR_ATTRIBUTES, N_POSTERIOR_ATTRIBUTES + 7
)
_LONG_WORD = 6

_TEMPLATES = compile_templates(
    [
        *POSTERIOR_TEMPLATES,
        single(UNIT, 2),
        Template([(UNIT, -1), (UNIT, 0)], before=2, after=1),
        Template([(KIND, -1), (KIND, 0), (KIND, 1)], before=1, after=1),
        Template([(REPEATS, 0)], before=2, after=1),
        Template([(BEGINS_WORD, 0), (ENDS_WORD, 0), (IN_WORD, 0)], before=1, after=1),
        *gated(
            IN_DOUBT,
            Template([(UNIT, -1), (UNIT, 1)]),
            Template([(UNIT, 0), (BEST, 0)], before=1, after=1),
            Template([(UNIT, 0), (KIND, 1)], after=1),
            Template([(UNIT, 0), (KIND, -1)], before=1),
            Template([(UNIT, 0), (BEGINS_WORD, 0)]),
            Template([(UNIT, 0), (ENDS_WORD, 0)]),
        ),
    ]
)


class TextReader:
    """Describes units, with the help of an HMM and the words that it was trained on."""

    def __init__(self, hmm: SegmentModel, words: Sequence[str]) -> None:
        self.alphabet, self._hmm = hmm.alphabet, hmm
        # With its length for a gain, the longest word is the one that shows.
        self._words = WeightedLexicon(
            words, np.minimum(hmm.alphabet.read(words).lengths, _LONG_WORD)
        )

    def __call__(self, units: Units, lexicon: WeightedLexicon | None = None) -> Features:
        lattice = self._hmm.lattice(units, lexicon, False)
        attributes = with_hmm_posteriors(lattice, np.arange(len(STATES)), _N_ATTRIBUTES)
        _describe(character_table(units.codes), units, self._words.gains(units), attributes)
        return apply_templates(_TEMPLATES, attributes, units.lengths)


@kernel
def _describe(
    characters: np.ndarray, units: Units, gains: np.ndarray, attributes: np.ndarray
) -> None:
    stop = 0
    for text, length in enumerate(units.lengths):
        start, stop, earlier, before = stop, stop + length, 0, 0
        for unit in range(start, stop):
            hashed, first = 0, unsigned(units.codes[units.table[unit, START]])
            for index in range(units.table[unit, START], units.table[unit, STOP]):
                hashed = extend(hashed, characters[unsigned(units.codes[index]), FOLDED])
            kind = characters[first, SCRIPT] * N_CATEGORIES + characters[first, CATEGORY]
            attributes[unit, UNIT], attributes[unit, KIND] = hashed, 1 + kind
            attributes[unit, REPEATS] = (hashed == before) + 2 * (hashed == earlier)
            earlier, before = before, hashed
            # The two highest bits of a pattern are the cuts before and after the unit.
            for cuts in range(3):
                longest = np.float32(1)
                for pattern in range(4 * cuts, 4 * cuts + 4):
                    longest = max(longest, gains[unit + text, pattern])
                attributes[unit, IN_WORD + cuts] = int(longest)
