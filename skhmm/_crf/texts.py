"""The features of the units of unspaced text."""

import numpy as np

from skhmm._crf.config import CRFConfig
from skhmm._crf.features import (
    Features,
    Template,
    apply_templates,
    around,
    compile_templates,
    gated,
)
from skhmm._crf.hmm_posteriors import POSTERIOR_ATTRIBUTES, POSTERIOR_TEMPLATES, with_hmm_posteriors
from skhmm._crf.initial import INIT_ATTRIBUTES, INIT_TEMPLATES
from skhmm._decoding.decoders import split
from skhmm._decoding.interface import SegmentModel
from skhmm._hmm.segmenter.changes import Changes
from skhmm._hmm.state import HMMState
from skhmm._numba.compile import kernel, unsigned
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import START, STATES, STOP, Units, decomposed_units
from skhmm._segmentation.word_lists import spell_as
from skhmm._structures.hashing import mix
from skhmm._structures.symbols import to_text
from skhmm._unicode.characters import CATEGORY, FOLDED, N_CATEGORIES, SCRIPT, character_table

# The attributes: the unit, its kind, and whether it repeats one of the two before it; then the
# lengths of the longest known words that have it in the middle, at the beginning and at the end.
_OWN_ATTRIBUTES = ("unit", "kind", "repeats", "in_word", "begins_word", "ends_word")
_ATTRIBUTES = (*POSTERIOR_ATTRIBUTES, *_OWN_ATTRIBUTES)
UNIT, KIND, REPEATS, IN_WORD = map(_ATTRIBUTES.index, _OWN_ATTRIBUTES[:4])
_LONG_WORD = 6

TEXT_TEMPLATES = (
    *POSTERIOR_TEMPLATES,
    around("unit", 2),
    Template("unit[-1] unit", before=2, after=1),
    around("kind[-1] kind kind[+1]", 1),
    Template("repeats", before=2, after=1),
    around("begins_word ends_word in_word", 1),
    *gated(
        "in_doubt",
        Template("unit[-1] unit[+1]"),
        around("unit best", 1),
        Template("unit kind[+1]", after=1),
        Template("unit kind[-1]", before=1),
        Template("unit begins_word"),
        Template("unit ends_word"),
    ),
)
TEXT_INIT_TEMPLATES = (
    *INIT_TEMPLATES,
    around("best init_best", 1),
    around("unit init_best", 1),
    Template("init_best[-1] init_best init_best[+1]", 1, 1),
    Template("init_best begins_word ends_word in_word"),
    Template("kind[-1] kind init_best", before=1),
)


class TextReader:
    """Describes units, with the help of an HMM and the words that it was trained on."""

    def __init__(self, config: CRFConfig, hmm: HMMState) -> None:
        self._hmm: SegmentModel = hmm.model
        self.alphabet, words = self._hmm.alphabet, hmm.counts.vocabularies["words"]
        self.changes: Changes = hmm.model.changes
        self._templates = compile_templates(
            config.templates, _ATTRIBUTES + (() if config.init is None else INIT_ATTRIBUTES)
        )
        self._init = config.init
        self._decomposes = config.normal_forms == ("NFD",)
        # With its length for a gain, the longest word is the one that shows.
        self.words = WeightedLexicon(
            spell_as(words, FOLDED), np.minimum(self.alphabet.read(words).lengths, _LONG_WORD)
        )

    def __call__(self, units: Units, lexicon: WeightedLexicon | None = None) -> Features:
        lattice = self._hmm.lattice(units, lexicon, False)
        attributes = with_hmm_posteriors(lattice, np.arange(len(STATES)), len(_ATTRIBUTES))
        gains = self.words.gains(units)
        spelt = decomposed_units(units) if self._decomposes else units
        _describe(character_table(spelt.codes), spelt, gains, attributes)
        if self._init is not None:
            texts = split(to_text(units.codes), units.sizes.tolist())
            attributes = np.hstack([attributes, self._init.attributes(texts)])
        return apply_templates(self._templates, attributes, units.lengths)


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
                hashed = mix(hashed, characters[unsigned(units.codes[index]), FOLDED])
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
