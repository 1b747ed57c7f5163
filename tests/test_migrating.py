"""Whole scripts for sklearn-crfsuite and hmmlearn, each beside its port, reach the same results."""

import numpy as np
import pytest
from samples import random_tagged
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV

from skhmm import BaumWelch, CRFTagger, HMMTagger
from skhmm.metrics import tagging_report, token_f1_score, token_f1_scorer


def features(words):
    rows = []
    for index, word in enumerate(words):
        row = {"bias": 1.0, "lower": word.lower(), "ending": word[-2:], "title": word.istitle()}
        row["before"] = words[index - 1].lower() if index else "<start>"
        row["after"] = words[index + 1].lower() if index + 1 < len(words) else "<end>"
        rows.append(row)
    return rows


def chunked(n_sentences, seed):
    X, y = random_tagged(n_sentences, seed)
    names = {"D": "B-NP", "A": "B-AP", "N": "B-N", "V": "O"}
    return [*map(features, X)], [[names[tag] for tag in row] for row in y]


def test_a_script_for_sklearn_crfsuite():
    sklearn_crfsuite = pytest.importorskip("sklearn_crfsuite")
    from sklearn_crfsuite import metrics

    (X, y), (X_test, y_test) = chunked(300, 0), chunked(300, 1)

    old = sklearn_crfsuite.CRF(c1=0.1, c2=0.1, max_iterations=100, all_possible_transitions=True)
    old.fit(X, y)
    labels = [label for label in old.classes_ if label != "O"]
    old_tags = old.predict(X_test)
    old_f1 = metrics.flat_f1_score(y_test, old_tags, average="weighted", labels=labels)
    old_sureness = [
        row[tag] for row, tag in zip(old.predict_marginals(X_test)[0], old_tags[0], strict=True)
    ]
    old_steps = old.transition_features_

    search = GridSearchCV(
        CRFTagger(l1_ratio=1 / 3), {"alpha": [0.3, 30]}, scoring=token_f1_scorer, cv=3
    )
    new = search.fit(X, y).best_estimator_
    f1 = token_f1_score(y_test, new.predict(X_test), average="weighted")
    sureness = new.predict_proba(X_test)[0].max(axis=1)
    steps = {
        (first, second): new.transition_weights_[i, j]
        for i, first in enumerate(new.classes_)
        for j, second in enumerate(new.classes_)
    }

    assert token_f1_score(y_test, old_tags, average="weighted") == pytest.approx(old_f1)
    assert f1 > old_f1 - 0.01
    np.testing.assert_allclose(sureness, old_sureness, atol=0.15)
    assert np.corrcoef([steps[step] for step in old_steps], [*old_steps.values()])[0, 1] > 0.8
    assert "B-NP" in tagging_report(y_test, new.predict(X_test))
    assert any("lower" in name for name in new.explain(X_test[0])[0].features)


def test_a_script_for_hmmlearn():
    hmm = pytest.importorskip("hmmlearn.hmm")
    start, steps = [1.0, 0.0], [[0.95, 0.05], [0.1, 0.9]]
    dice = [[1 / 6] * 6, [0.1] * 5 + [0.5]]
    guess = [0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], [[1 / 6] * 6, [0.15] * 5 + [0.25]]

    casino = hmm.CategoricalHMM(2, random_state=0)
    casino.startprob_, casino.transmat_, casino.emissionprob_ = map(np.array, (start, steps, dice))
    column, lengths = casino.sample(3000)[0], [1000, 1500, 500]
    old = hmm.CategoricalHMM(2, n_iter=20, tol=-1, init_params="", params="te")
    old.startprob_, old.transmat_, old.emissionprob_ = map(np.array, guess)
    old.fit(column, lengths)
    seeds = [hmm.CategoricalHMM(2, n_iter=50, random_state=seed) for seed in range(3)]
    best_of_seeds = max(model.fit(column, lengths).score(column, lengths) for model in seeds)

    X = np.split(column[:, 0], np.cumsum(lengths)[:-1])
    first = HMMTagger.from_probabilities(*guess, classes=[0, 1], symbols=range(6))
    new = BaumWelch(FrozenEstimator(first), max_iter=20, tol=0, fixed_tables=["startprob"]).fit(X)
    unaided = BaumWelch(n_states=2, random_state=0).fit(X)

    np.testing.assert_allclose(new.transmat_, old.transmat_)
    np.testing.assert_allclose(np.exp(new.emission_log_prob(range(6))).T, old.emissionprob_)
    assert new.score_samples(X).sum() == pytest.approx(old.score(column, lengths))
    assert [state for row in new.predict(X) for state in row] == old.predict(
        column, lengths
    ).tolist()
    np.testing.assert_allclose(np.vstack(new.predict_proba(X)), old.predict_proba(column, lengths))
    assert unaided.score_samples(X).sum() > best_of_seeds - 0.1
    assert unaided.aic(X) < BaumWelch(n_states=1).fit(X).aic(X)
