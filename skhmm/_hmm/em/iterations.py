"""The loops of expectation-maximisation and of self-training, and when they stop."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

from skhmm._hmm.em.expectation import Expectation, Raw
from skhmm._hmm.em.family import Family, Tables, n_free_parameters
from skhmm._hmm.em.starts import starts
from skhmm._hmm.em.supervision import Start
from skhmm._hmm.state import HMMConfig, HMMState
from skhmm._validation.checks import Symbol

# The iterations that "auto" stands for when no labelled counts hold the model in place.
_FREE_ITERATIONS = 100
# A run is given up if this many more of its last gain would not bring it level with the best.
_HORIZON = 30
# While the states explain no more than one state would, `tol` is multiplied by this.
_PLATEAU_TOL = 1e-4


class Learnt(NamedTuple):
    state: HMMState
    n_iter: int
    converged: bool
    log_likelihoods: list[float]


class Schedule(NamedTuple):
    max_iter: int | str
    tol: float
    verbose: bool

    def progress(self, is_anchored: bool) -> tqdm:
        auto = 1 if is_anchored else _FREE_ITERATIONS
        total = auto if isinstance(self.max_iter, str) else int(self.max_iter)
        return tqdm(total=total, desc="BaumWelch", disable=not self.verbose)


def em_from_scratch(
    config: HMMConfig,
    classes: list[Symbol],
    symbols: list[Symbol],
    raw: Raw,
    schedule: Schedule,
    n_init: int,
    random: np.random.RandomState,
) -> Learnt:
    """Return the likeliest result of `n_init` starts."""
    family, size = Family(config, classes, symbols), len(classes)
    even = Tables(np.ones((size + 1, size)), np.ones((len(symbols), size)))
    expectation = Expectation(family.model(even), raw)
    guesses = starts(family, expectation, random)
    best = _run_em(next(guesses), expectation, family.model, schedule)
    for first in islice(guesses, n_init - 1):
        rival = best.log_likelihoods[-1]
        learnt = _run_em(first, expectation, family.model, schedule, rival=rival)
        if learnt.log_likelihoods[-1] > rival + schedule.tol * expectation.size:
            best = learnt
    return best


def em_from_model(
    start: Start,
    raw_symbols: list[Symbol],
    smoothing: float,
    fixed_tables: Collection[str],
    schedule: Schedule,
) -> Learnt:
    first, is_closed = start.first, "emissionprob" in fixed_tables
    labelled = start.kept.vocabulary if start.kept else {}
    symbols = list(
        dict.fromkeys([*first.vocabulary, *([] if is_closed else [*labelled, *raw_symbols])])
    )
    # Otherwise the new symbols' pseudo-counts would outweigh all that the labels say.
    scale = len(first.vocabulary) / len(symbols)
    if fixed_tables:  # Their counts give the same probabilities only beside the same smoothing.
        smoothing = first.config.smoothing
    config = replace(first.config, smoothing=smoothing * scale, scheme=first.scheme)
    family = Family(config, first.classes, symbols, first.view)
    given = Tables(*(table * scale for table in Tables.of(first.view, len(symbols))))
    kept = None if start.kept is None else family.tables_of(start.kept)

    def maximise(expected: Tables) -> HMMState:
        counts = expected if kept is None else Tables(*map(np.add, expected, kept))
        return family.model(counts.with_some_of(given, fixed_tables))

    model = first if is_closed else family.extended_start(first)
    is_anchored = start.is_anchored and start.raw.sentences.fixed is None
    return _run_em(model, Expectation(model, start.raw), maximise, schedule, is_anchored, kept)


def _run_em(
    model: HMMState,
    expectation: Expectation,
    maximise: Callable[[Tables], HMMState],
    schedule: Schedule,
    is_anchored: bool = False,
    kept: Tables | None = None,
    rival: float = -np.inf,
) -> Learnt:
    """Iterate until convergence, or until the log-likelihood `rival` is out of reach."""
    seen = expectation.frequencies[expectation.frequencies > 0]
    one_state = seen @ np.log(seen / seen.sum())
    # By chance alone, each parameter gains about half a nat.
    chance = n_free_parameters(model, ()) * expectation.mean_weight
    tables, _ = expectation.counts(model)
    history: list[float] = []
    with schedule.progress(is_anchored) as progress:
        for iteration in range(1, progress.total + 1):
            model = maximise(tables)
            if iteration < progress.total:
                tables, total = expectation.counts(model)
            else:
                total = expectation.log_likelihood(model)
            tol = schedule.tol * (_PLATEAU_TOL if abs(total - one_state) < chance else 1)
            history.append(total + (0 if kept is None else kept.log_likelihood(model.model)))
            progress.set_postfix_str(f"log-likelihood {history[-1]:,.1f}", refresh=False)
            progress.update()
            if _left_to_gain(history) < tol * expectation.size:
                return Learnt(model, iteration, True, history)
            if iteration > 2 and total + _HORIZON * abs(total - history[-2]) < rival:
                break
    return Learnt(model, len(history), False, history)


def _left_to_gain(history: list[float]) -> float:
    """Sum the last gain and those to come, if they go on shrinking at their slowest recent rate.

    Gains on a plateau are small too, but they do not shrink.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        gains = np.abs(np.diff(history[-5:]))
        if len(gains) and gains[-1] <= 1e-13 * abs(history[-1]):  # Only rounding is left.
            return 0.0
        rate = (gains[1:] / gains[:-1]).max() if len(gains) == 4 else np.inf
    return gains[-1] / (1 - rate) if rate < 1 else np.inf


def self_train(
    start: Start,
    label: Callable[[HMMState], list[Any]],
    count: Callable[[list[Any]], HMMState],
    schedule: Schedule,
) -> Learnt:
    """Count the raw sentences under each model's best paths, until those stay the same."""
    model, answers = start.first, None
    with schedule.progress(start.is_anchored) as progress:
        for iteration in range(progress.total):
            earlier, answers = answers, label(model)
            if answers == earlier:
                return Learnt(model, iteration, True, [])
            model = count(answers) if start.kept is None else start.kept.plus(count(answers))
            progress.update()
    return Learnt(model, progress.total, False, [])
