"""Why a tagger chose each tag of a sentence."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from skhmm._crf.evidence import differences
from skhmm._crf.models import CRFTagModel
from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, TagDecoder
from skhmm._tables import format_table
from skhmm._validation.checks import Symbol
from skhmm._validation.symbols import places_in

MAX_TOKENS = 10_000

_N_SHOWN = 4
_OTHER_TAGS = "other tags"
_HEADING = ("token", "tag", "rival", "margin", "feature", "weight")


class Decision(NamedTuple):
    """Why one token has its tag and not the next best.

    Attributes
    ----------
    token : str or int
        The word or, if the token is only features, its position.
    tag, rival : str or int
        The token's tag in the best answer, and in the best of those that tag it otherwise. The
        rival is None if no other tag is allowed.
    margin : float
        The difference between the log-probabilities of those two answers.
    features : dict
        What each feature adds to the margin, largest in size first. They sum to it. "other tags"
        is the part of the steps from tag to tag, and of other tokens whose tags change too.
    """

    token: Symbol
    tag: Symbol
    rival: Symbol | None
    margin: float
    features: dict[str, float]


class Explanation(list[Decision]):
    """A `Decision` for each token. It prints as a table of the weightiest features."""

    __module__ = "skhmm"

    def _rows(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = []
        for token, tag, rival, margin, features in self:
            items = list(features.items())
            if len(rest := items[_N_SHOWN:]) > 1:
                items[_N_SHOWN:] = [(f"{len(rest)} more", sum(weight for _, weight in rest))]
            head = str(token), str(tag), "" if rival is None else str(rival), f"{margin:.2f}"
            for cells in [(name, f"{weight:+.2f}") for name, weight in items] or [("", "")]:
                rows.append((*head, *cells))
                head = ("",) * 4
        return rows

    def __repr__(self) -> str:
        return format_table([_HEADING, *self._rows()], "<<<><>")

    def _repr_html_(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            # Notebooks read what lies between dollar signs as TeX, but not inside <code>.
            texts = (f"<code>{escape(cell)}</code>" if cell else "" for cell in cells)
            sides = ("left", "left", "left", "right", "left", "right")
            pairs = zip(sides, cells if tag == "th" else texts, strict=True)
            return "".join(f'<{tag} style="text-align: {s}">{text}</{tag}>' for s, text in pairs)

        body = "".join(f"<tr>{line(row, 'td')}</tr>" for row in self._rows())
        return f"<table><thead><tr>{line(_HEADING, 'th')}</tr></thead><tbody>{body}</tbody></table>"


Decision.__module__ = "skhmm"


def explain(decoder: TagDecoder, tokens: Sequence[Any]) -> Explanation:
    if len(tokens) > MAX_TOKENS:
        raise ValueError(f"explain takes at most {MAX_TOKENS:,} tokens, got {len(tokens):,}.")
    model, classes, chunk = decoder.model, decoder.classes, Chunk([tokens])
    assert isinstance(model, CRFTagModel)
    [tags] = tasks.best(decoder, chunk)
    if not tags:
        return Explanation()
    labels = places_in(classes, (tag for _, tag in tags) if decoder.paired else tags)
    read, lengths = decoder.read(chunk)
    scores = model.weights.scores(read)
    is_allowed = decoder.lattice(chunk, read, lengths, False).weights.reshape(scores.shape) != 0
    steps = np.where(model.weights.legal, model.weights.transitions, -np.inf)
    best = _best_through(np.where(is_allowed, scores, -np.inf)[:-1], steps)
    path = model.nodes.of_paths(labels, lengths)
    top = best[np.arange(len(path)), path]
    best[labels[:, None] == model.nodes.labels] = -np.inf
    rivals, margins = best.argmax(axis=1), np.maximum(top - best.max(axis=1), 0)
    evidence = model.reader.evidence(tokens, classes)
    words = evidence.shown.get("word", range(len(tokens)))
    explanation = Explanation()
    for at, features in enumerate(differences(evidence, model.weights, path, rivals)):
        word, tag, margin = words[at], classes[labels[at]], float(margins[at])
        if margin == np.inf:
            explanation.append(Decision(word, tag, None, margin, {}))
            continue
        features[_OTHER_TAGS] += margin - sum(features.values())
        ranked = dict(sorted(features.items(), key=lambda item: -abs(item[1])))
        rival = classes[model.nodes.labels[rivals[at]]]
        explanation.append(Decision(word, tag, rival, margin, ranked))
    return explanation


def _best_through(scores: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the score of the best path through each label at each position."""
    before, after = np.empty_like(scores), np.empty_like(scores)
    before[0], after[-1], inner = steps[-1, :-1], steps[:-1, -1], steps[:-1, :-1]
    for at in range(1, len(scores)):
        before[at] = ((before[at - 1] + scores[at - 1])[:, None] + inner).max(axis=0)
        after[-1 - at] = (inner + after[-at] + scores[-at]).max(axis=1)
    return before + scores + after
