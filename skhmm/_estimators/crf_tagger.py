"""The conditional random field that labels tokens."""

from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, cast

import numpy as np

from skhmm._crf.columns import MAX_COLUMNS, fit_column, split_columns
from skhmm._crf.config import Column, CRFConfig
from skhmm._crf.corpus import UNKNOWN
from skhmm._crf.dicts import DictReader, are_features
from skhmm._crf.explanation import Decision, Explanation, explain
from skhmm._crf.features import Features
from skhmm._crf.gazetteer import Gazetteer, uses_gazetteer
from skhmm._crf.initial import (
    INIT_TEMPLATES,
    InitialModel,
    best_tags,
    trust_in,
)
from skhmm._crf.models import CRFTagModel
from skhmm._crf.nodes import Nodes, should_mark_ends
from skhmm._crf.partial import fit_partly
from skhmm._crf.state import CRFState
from skhmm._crf.tokens import TokenReader, token_templates
from skhmm._crf.training import Schedule, batches
from skhmm._crf.weights import Weights
from skhmm._decoding.decoders import Chunk, TagDecoder
from skhmm._estimators.crf import (
    ConditionalRandomField,
    TrainingSet,
    check_lengths,
    for_decoding,
    out_of_fold,
)
from skhmm._estimators.hmm_tagger import HMMTagger
from skhmm._estimators.initial import read_model
from skhmm._estimators.tagging import Tagger
from skhmm._hmm.counts import sum_cells
from skhmm._hmm.state import HMMConfig, HMMState
from skhmm._hmm.tagger.counting import count_tagged
from skhmm._hmm.tagger.model import ContextualTagger
from skhmm._validation.checks import Rows, Symbol, as_list, check_number, check_symbols, lengths_of
from skhmm._validation.gold import TaggedSentences, read_tagged
from skhmm._validation.schemes import check_scheme, choose_scheme
from skhmm._validation.symbols import normalised, places_in, sorted_tags

__all__ = ["CRFTagger", "Decision", "Explanation"]

# Most tokens are plainly outside any chunk, and a margin keeps training at work on the others.
_CHUNK_MARGIN, _CHUNK_EPOCHS = 2.0, (10, 20)
# Dicts are flattened into strings, so this many tokens at a time.
_DICT_CHUNK = 4096
# With fewer tokens, names are so rare that an HMM of four fifths of them is clearly worse.
_SMALL_CORPUS = 50_000


class CRFTagger(Tagger, ConditionalRandomField):
    """Label tokens with a linear-chain conditional random field.

    One sample is one sentence. Its tokens are all of one of these kinds:

    - Strings or integers. The features are their spelling, their neighbours, and the posteriors
      of an `HMMTagger` that is fitted along the way.
    - Tuples of columns, such as ``("cats", "NNS")``. The first is the word. Each other adds
      features, and may hold strings, bools, numbers, vectors, or dicts or lists of features.
    - Dicts of features or lists of their names, as python-crfsuite takes them. Nothing is added
      to these.

    In training, a tag of None is unknown.

    Parameters
    ----------
    alpha : float, default=0.15
        The strength of the penalty on each weight ``w``, which is
        ``alpha * (l1_ratio * abs(w) + (1 - l1_ratio) * w ** 2 / 2)``.
    l1_ratio : float or "auto", default="auto"
        The share of L1 in the penalty, from 0 to 1. More of it leaves fewer features in the
        model. "auto" is 0.75 if all features are your own, and otherwise 0.
    scheme : {"auto", "IOB1", "IOB2", "BIOES", "BILOU", "BMES"} or None, default="auto"
        The chunk scheme whose illegal steps are forbidden, as for `HMMTagger`.
    user_tags : dict, optional
        From a word to the tag that it must have, or to a list of those that it may have. It
        applies without a refit.
    gazetteer : dict, optional
        From a phrase to its kind, or to a list of kinds. Matches are features, so training decides
        how far to trust them. Its entries may change without a refit.
    init : fitted tagger, optional
        A model to build on, whose posteriors become features. Its tags may be other ones.
        `fit` copies it, word lists and all, and `clone` keeps its fit.
    random_state : int, RandomState or None, default=0
        Sets the order of the sentences in training, and which features are dropped from them.
    verbose : int or bool, default=0
        Whether `fit` shows its progress on standard error.
    n_jobs : int, optional
        How many joblib workers decode a large batch.

    Examples
    --------
    >>> from skhmm import CRFTagger
    >>> X = [[("the", "DT"), ("cat", "NN"), ("ran", "VB")], [("dogs", "NN"), ("sat", "VB")]]
    >>> y = [["B-NP", "I-NP", "B-VP"], ["B-NP", "B-VP"]]
    >>> CRFTagger().fit(X, y).predict([[("the", "DT"), ("zorb", "NN"), ("sat", "VB")]])
    [['B-NP', 'I-NP', 'B-VP']]
    """

    # Saved models name the public module, so that they outlive this layout.
    __module__ = "skhmm"
    _HMM = HMMTagger
    _LIVE: ClassVar = {**Tagger._LIVE, "gazetteer": Gazetteer}
    _SCHEDULE = Schedule(rate=0.065, dropped=0.2, growth=4.0)

    def __init__(
        self,
        *,
        alpha: float = 0.15,
        l1_ratio: float | str = "auto",
        scheme: str | None = "auto",
        user_tags: Any = None,
        gazetteer: Any = None,
        init: Any = None,
        random_state: Any = 0,
        verbose: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.scheme = scheme
        self.user_tags = user_tags
        self.gazetteer = gazetteer
        self.init = init
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        gold, init = (
            read_tagged(X, y, sample_weight, partly=True),
            read_model(self.init, self._kind),
        )
        gazetteer = self._read_live()["gazetteer"].checked
        lengths, classes = check_lengths(gold.tokens, len(gold.tags)), sorted_tags(gold.tags)
        words, n_columns, columns = _read_columns(gold.tokens)
        if words is None and gazetteer is not None:
            raise ValueError(
                "gazetteer needs words, but the tokens are features. Pass (word, features) tuples."
            )
        if init is not None:
            init_tags = _tags_by(init, words if words and init.reads_words else gold.tokens)
            classes = _classes_with(init, init_tags, gold)
        labels = np.append(places_in(classes, gold.tags), UNKNOWN)[gold.labels]
        steps = _count_steps(gold, labels, len(classes))
        scheme = choose_scheme(check_scheme(self.scheme), classes, steps)
        config = CRFConfig((), scheme, gold.paired, n_columns, columns=columns, init=init)
        if words is None:
            config = replace(config, templates=() if init is None else INIT_TEMPLATES)
            reader, chunks = DictReader(config), batches(lengths, _DICT_CHUNK)
            features = Features.joined([reader(gold.tokens[c], c.start) for c in chunks])
            hmm, hmm_tags = None, None
        else:
            templates = token_templates(
                columns, scheme is not None, init is not None, gazetteer is not None
            )
            marks_ends = should_mark_ends(scheme, classes, labels)
            config = replace(config, templates=templates, marks_ends=marks_ends)
            features, hmm, hmm_tags = _read_out_of_fold(config, gazetteer, gold, words, classes)
        if init is not None:
            config = replace(config, trust=trust_in(init_tags, hmm_tags, classes, labels))
        nodes = Nodes(config, classes).of_paths(labels, gold.lengths)
        return TrainingSet(features, nodes, gold.weights, classes, config, hmm)

    def _schedule(self, config: CRFConfig, hmm: HMMState | None) -> Schedule:
        schedule = super()._schedule(config, hmm)
        has_chunks = hmm is not None and config.scheme is not None
        return (
            schedule._replace(margin=_CHUNK_MARGIN, epochs=_CHUNK_EPOCHS)
            if has_chunks
            else schedule
        )

    def _assemble(
        self, config: CRFConfig, classes: list[Symbol], weights: Weights, hmm: HMMState | None
    ) -> CRFState:
        full, blended = for_decoding(config, classes, weights)
        nodes = Nodes(config, classes)
        if hmm is None:
            model = CRFTagModel(DictReader(full), blended, nodes)
        else:
            _check_columns(config.n_columns, "The number of columns")
            reader = TokenReader(full, hmm, places_in(classes, hmm.classes))
            # In order of appearance, so the common words come early.
            words = hmm.counts.vocabularies["symbols"]
            model = CRFTagModel(reader, reader.summarise(words, blended), nodes)
        return CRFState(config, classes, weights, hmm, model)

    def _new_decoder(self, state: Any, **live: Any) -> TagDecoder:
        gazetteer, model = live["gazetteer"], state.model
        if uses_gazetteer(state.config.templates) != (gazetteer is not None):
            raise ValueError(
                f"This CRFTagger was fitted {'without' if gazetteer else 'with'} a gazetteer. Its "
                f"entries may change, but to add or remove it, call fit again."
            )
        if gazetteer is not None:
            model = CRFTagModel(model.reader.with_gazetteer(gazetteer), model.weights, model.nodes)
        return super()._new_decoder(replace(state, model=model), **live)

    @property
    def transition_weights_(self) -> np.ndarray:
        """The score of each step, [previous, next], or minus infinity where it is illegal."""
        model = cast(CRFTagModel, self._fitted().model)
        return model.nodes.tag_steps(model.weights.transitions)

    def explain(self, sentence: Any) -> Explanation:
        """Name the features that decided each tag of one sentence.

        Parameters
        ----------
        sentence : list of tokens
            One item of an `X`.

        Returns
        -------
        Explanation
            A list with a `Decision` for each token, which prints as a table.

        Examples
        --------
        >>> from skhmm import CRFTagger
        >>> X, y = [[{"title": True}, {"title": False}]] * 9, [["NAME", "OTHER"]] * 9
        >>> decision = CRFTagger().fit(X, y).explain([{"title": True}])[0]
        >>> decision.tag, decision.rival, sorted(decision.features)
        ('NAME', 'OTHER', ['other tags', 'title'])
        """
        tokens = as_list(sentence, "sentence", '["the", "cat"]')
        return explain(self._decoder(), tokens)


def _read_columns(tokens: Rows) -> tuple[Rows | None, int | None, tuple[Column, ...]]:
    """Return the words, the number of columns and what they hold. Features have no words."""
    if are_features(tokens):
        return None, None, ()
    first = next(index for index, row in enumerate(tokens) if len(row))
    token = tokens[first][0]
    n_columns = len(token) if isinstance(token, tuple | list) else None
    _check_columns(n_columns, f"The number of columns in sentence {first} of X")
    words, *others = split_columns(tokens, n_columns)
    columns = tuple(fit_column(rows, number) for number, rows in enumerate(others, 1))
    return check_symbols(words, "X", "token"), n_columns, columns


def _read_out_of_fold(
    config: CRFConfig,
    gazetteer: Gazetteer | None,
    gold: TaggedSentences,
    words: Rows,
    classes: list[Symbol],
) -> tuple[Features, HMMState, np.ndarray | None]:
    """Return the features, the HMM of all the sentences and, to compare with `init`, its tags."""
    hmm_config = HMMConfig(ContextualTagger, ContextualTagger.default_recipe, 1.0, config.scheme)

    def count(part: TaggedSentences) -> HMMState:
        return HMMState.of(hmm_config, count_tagged(part, hmm_config.recipe))

    def fit_hmm(wanted: np.ndarray) -> HMMState:
        whole = gold._replace(tokens=words)
        part = whole.select(wanted)
        return fit_partly(count, part if part.tags else whole)

    parts, tags, is_small = [], [], config.scheme and len(gold.labels) < _SMALL_CORPUS
    for hmm, chunks in out_of_fold(
        fit_hmm, [*map(normalised, words)], len(classes), 10 if is_small else 5
    ):
        reader = TokenReader(config, hmm, places_in(classes, hmm.classes)).with_gazetteer(gazetteer)
        parts += [reader(gold.tokens[chunk], chunk.start) for chunk in chunks]
        if config.init is not None:
            tags += [best_tags(hmm.decoder, hmm.classes, Chunk(words[chunk])) for chunk in chunks]
    hmm = fit_hmm(lengths_of(words) > 0)
    return Features.joined(parts), hmm, np.concatenate(tags) if tags else None


def _tags_by(init: InitialModel, tokens: Rows) -> np.ndarray:
    try:
        return best_tags(init.decoder, init.classes, Chunk(tokens))
    except TypeError as error:
        raise TypeError(f"init cannot read these tokens. {error}") from None


def _classes_with(init: InitialModel, tags: np.ndarray, gold: TaggedSentences) -> list[Symbol]:
    """Take the initial model's tag set if the training data lacks some of it only by chance."""
    own = set(gold.tags)
    wrong = tags[(tags != np.array(gold.tags, object)[gold.labels]) & (gold.labels >= 0)].tolist()
    # Where a tag was left out on purpose, that model errs with it again and again.
    by_chance = sum(tag not in own for tag in wrong) <= min(2 + len(wrong) / 3, 10)
    return sorted_tags(init.classes if by_chance and own <= {*init.classes} else own)


def _check_columns(n_columns: Any, name: str) -> None:
    if n_columns is not None:
        check_number(n_columns, name, 1, MAX_COLUMNS, Integral)


def _count_steps(gold: TaggedSentences, labels: np.ndarray, boundary: int) -> np.ndarray:
    """Return the weighted counts of [previous, next] labels, with the boundary last."""
    following = np.insert(labels, np.cumsum(gold.lengths), boundary)
    weights = gold.weights.repeat(gold.lengths + 1)
    previous = np.roll(following, 1)
    known = (previous != UNKNOWN) & (following != UNKNOWN)
    return sum_cells(previous[known], following[known], weights[known], (boundary + 1,) * 2)
