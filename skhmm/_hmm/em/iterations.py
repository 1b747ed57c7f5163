"""The loops of expectation-maximisation and of self-training, and when they stop."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

from skhmm._hmm.em.expectation import Expectation, Raw
from skhmm._hmm.em.family import Family, Tables, n_free_parameters
from skhmm._hmm.em.leaps import Leaps
from skhmm._hmm.em.starts import starts
from skhmm._hmm.em.supervision import Start
from skhmm._hmm.state import HMMConfig, HMMState
from skhmm._validation.checks import Symbol

# Two rounds of leaps. What they gain is a fair guess at all that is left.
_LATELY = 6
# A run is given up if this many times its late gain would not bring it level with the best.
_HORIZON = 5
# While the states explain no more than one state would, `tol` is multiplied by this.
_PLATEAU_TOL = 1e-4


class Learnt(NamedTuple):
    state: HMMState
    n_iter: int
    converged: bool
    log_likelihoods: list[float]
    new_words: Mapping[str, int] = {}


class Schedule(NamedTuple):
    max_iter: int
    tol: float
    verbose: bool

    def progress(self) -> tqdm:
        return tqdm(total=self.max_iter, desc="BaumWelch", disable=not self.verbose)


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

    def run(first: Tables, rival: float) -> Learnt:
        steps = _steps(
            family.model(first, 0.0), expectation, family.model, Leaps(), schedule.max_iter
        )
        learnt = _climb(steps, expectation, schedule, rival=rival)
        # The copy has only the counts, and is small enough to keep during the other runs.
        return learnt._replace(state=replace(learnt.state))

    guesses = starts(family, expectation, random)
    best = run(next(guesses), -np.inf)
    for first in islice(guesses, n_init - 1):
        rival = best.log_likelihoods[-1] + schedule.tol * expectation.size
        if (learnt := run(first, rival)).log_likelihoods[-1] > rival:
            best = learnt
    return best


def em_from_model(
    start: Start,
    raw_symbols: list[Symbol],
    smoothing: float,
    fixed_tables: Collection[str],
    schedule: Schedule,
) -> Learnt:
    """Run plain EM from `start.first`, whose vocabulary grows unless its emissions are fixed."""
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
    expectation = Expectation(model, start.raw)
    steps = _steps(model, expectation, maximise, None, schedule.max_iter)
    return _climb(steps, expectation, schedule, kept)


class _Step(NamedTuple):
    model: HMMState
    log_likelihood: float
    is_leap: bool


def _steps(
    model: HMMState,
    expectation: Expectation,
    maximise: Callable[[Tables], HMMState],
    leaps: Leaps | None,
    max_iter: int,
) -> Iterator[_Step]:
    tables, total = expectation.counts(model)
    for _ in range(max_iter - 1):
        if leaps and (guess := leaps.propose(tables)):
            model = maximise(guess)
            reached = expectation.counts(model)
            leaps.record(reached[1] > total)
            if reached[1] > total:
                tables, total = reached
                yield _Step(model, total, True)
                continue
        model = maximise(tables)
        tables, total = expectation.counts(model)
        yield _Step(model, total, False)
    model = maximise(tables)
    yield _Step(model, expectation.log_likelihood(model), False)


def _climb(
    steps: Iterator[_Step],
    expectation: Expectation,
    schedule: Schedule,
    kept: Tables | None = None,
    rival: float = -np.inf,
) -> Learnt:
    """Take steps until they converge, or until the log-likelihood `rival` is out of reach."""
    seen = expectation.frequencies[expectation.frequencies > 0]
    one_state = seen @ np.log(seen / seen.sum())
    history: list[float] = []
    has_leapt = converged = False
    with schedule.progress() as progress:
        for model, total, is_leap in steps:
            history.append(total + (0 if kept is None else kept.log_likelihood(model.model)))
            progress.set_postfix_str(f"log-likelihood {history[-1]:,.1f}", refresh=False)
            progress.update()
            has_leapt |= is_leap
            if is_leap:  # Its counts are a guess, and do not add up to the text.
                continue
            # By chance alone, each parameter that one state lacks gains about half a nat.
            chance = (n_free_parameters(model, ()) - len(seen) + 1) * expectation.mean_weight
            tol = schedule.tol * (_PLATEAU_TOL if abs(total - one_state) < chance else 1)
            lately = np.ptp(history[-_LATELY - 1 :]) if len(history) > _LATELY else np.inf
            left = min(_left_to_gain(history), lately if has_leapt else np.inf)
            converged = bool(left < tol * expectation.size)
            if converged or total + _HORIZON * lately < rival:
                break
    return Learnt(model, len(history), converged, history)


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
    with schedule.progress() as progress:
        for iteration in range(schedule.max_iter):
            earlier, answers = answers, label(model)
            if answers == earlier:
                return Learnt(model, iteration, True, [])
            model = count(answers) if start.kept is None else start.kept.plus(count(answers))
            progress.update()
    return Learnt(model, schedule.max_iter, False, [])
