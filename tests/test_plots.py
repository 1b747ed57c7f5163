import io
import subprocess
import sys
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager, pyplot
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skhmm
from skhmm.plots import (
    ConfusionMatrixDisplay,
    EmissionMatrixDisplay,
    LatticeDisplay,
    PosteriorTracksDisplay,
    TransitionMatrixDisplay,
)

matplotlib.use("Agg")
pytestmark = pytest.mark.filterwarnings("error:Glyph", "ignore:No installed font")

X = [["the", "cat", "sleeps"], ["a", "dog"]] * 5
Y = [["DT", "NN", "VB"], ["DT", "NN"]] * 5


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def only_bundled_fonts(monkeypatch):
    """Leave matplotlib's default font and its font of last resort, as on a bare machine."""
    manager = font_manager.fontManager
    fonts = [font for font in manager.ttflist if font.name.startswith(("DejaVu Sans", "Last"))]
    monkeypatch.setattr(manager, "ttflist", fonts)
    monkeypatch.setattr(font_manager, "findSystemFonts", list)


def render(display):
    """Draw the figure, which is when glyphs and mathtext fail; return the x and y labels."""
    display.figure_.savefig(io.BytesIO(), format="png", dpi=30)
    ticks = display.ax_.get_xticklabels(), display.ax_.get_yticklabels()
    return [[tick.get_text() for tick in side] for side in ticks]


def cells(display):
    return [[text.get_text() if text else "" for text in row] for row in display.text_]


def drawn_path(display):
    return [render(display)[1][round(y)] for y in display.line_.get_ydata()[::2]]


def of_labels(labels):
    return TransitionMatrixDisplay(np.eye(len(labels)), display_labels=labels).plot()


def test_transitions_of_a_search():
    search = GridSearchCV(make_pipeline(skhmm.HMMTagger(model="classic", smoothing=0)), {}, cv=2)
    ax = pyplot.subplots()[1]
    display = TransitionMatrixDisplay.from_estimator(search.fit(X, Y), labels=["NN", "DT"], ax=ax)
    assert display.ax_ is ax
    assert render(display) == [["NN", "DT"]] * 2
    assert cells(display) == [["", ""], ["1.00", ""]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [["1", "3"], ["", "1"]]),
        ({"normalize": "true"}, [[".25", ".75"], ["", "1.00"]]),
        ({"normalize": "pred"}, [["1.00", ".75"], ["", ".25"]]),
        ({"sample_weight": [0.5, 12000]}, [["0.5", "1.5"], ["", "12k"]]),
        ({"labels": ["B", "A"]}, [["1", ""], ["3", "1"]]),
        ({"labels": ["B"]}, [["1"]]),
    ],
)
def test_confusions(options, expected):
    gold, predicted = [list("AAAA"), ["B"]], [list("BBBA"), ["B"]]
    assert cells(ConfusionMatrixDisplay.from_predictions(gold, predicted, **options)) == expected


def test_confusions_of_a_tagger():
    tagger = skhmm.HMMTagger().fit(X, Y)
    display = ConfusionMatrixDisplay.from_estimator(tagger, [["a", "dog"]], [["NN", "NN"]])
    assert display.confusion_matrix.tolist() == [[0, 0], [1, 1]]


def test_lattice_keeps_likely_tags_and_the_path():
    posteriors = [[0.6, 0.001, 0.399, 0], [0, 0, 1, 0]]
    display = LatticeDisplay(posteriors, tokens="ab", path=["A", "D"], display_labels=list("ABCD"))
    assert cells(display.plot()) == [[".60", ""], [".40", "1.00"], ["", ""]]
    assert drawn_path(display) == ["A", "D"]


def test_lattice_of_a_segmenter_and_of_a_pipeline():
    y = [[("图书馆", "n"), ("很", "d"), ("安静", "a")]] * 5
    pipeline = make_pipeline(skhmm.HMMSegmenter(), skhmm.HMMTagger()).fit(["图书馆很安静"] * 5, y)
    display = LatticeDisplay.from_estimator(pipeline[0], "图书馆很 安静")
    assert drawn_path(display) == list("BMESSBE")
    assert [display.display_labels[i] for i in display.posteriors.argmax(axis=1)] == list("BMESSBE")

    display = LatticeDisplay.from_estimator(pipeline, "图书馆很安静")
    assert display.tokens == ["图书馆", "很", "安静"]
    assert drawn_path(display) == ["n", "d", "a"]
    with pytest.raises(TypeError, match="segmentation_report"):
        ConfusionMatrixDisplay.from_estimator(pipeline[0], ["很"], [["很"]])


@pytest.mark.parametrize("n_states", [2, 20])
@pytest.mark.parametrize(
    ("rare", "expected"),
    [(0.00016, [".99984", ".00016"]), (0.004, [".996", ".004"]), (2e-9, ["1-2e-9", "2e-9"])],
)
def test_rare_steps_show(n_states, rare, expected):
    transmat = np.eye(n_states)
    transmat[0, :2] = 1 - rare, rare
    display = TransitionMatrixDisplay(transmat, display_labels=range(n_states)).plot()
    assert [row[:2] for row in cells(display)[:2]] == [expected, ["", "1.00"]]
    assert display.im_.get_array().mask[:2, :2].tolist() == [[False, False], [True, False]]


def test_transitions_of_a_crf():
    crf = skhmm.CRFTagger().fit([["a", "b", "c"]] * 9, [["B-X", "I-X", "O"]] * 9)
    display = TransitionMatrixDisplay.from_estimator(crf, labels=["O", "I-X"])
    assert render(display) == [["O", "I-X"]] * 2
    assert display.im_.get_array().mask.tolist() == [[False, True], [False, False]]
    assert display.im_.get_array()[1, 0] == crf.transition_weights_[1, 2] > 0


def test_transitions_of_a_model_with_weights():
    class Field(BaseEstimator):
        def fit(self):
            self.classes_ = ["I", "O"]
            self.transition_weights_ = np.array([[2.5, -0.01], [-np.inf, -1]])
            return self

    display = TransitionMatrixDisplay.from_estimator(Field().fit(), labels=["O", "I"])
    assert render(display) == [["O", "I"]] * 2
    assert cells(display) == [["-1.0", ""], ["0.0", "2.5"]]
    assert display.im_.norm(0) == 0.5


def two_coins():
    return skhmm.HMMTagger.from_probabilities(
        [0.5, 0.5], [[0.99, 0.01], [0.01, 0.99]], [[0.9, 0.1], [0.2, 0.8]], ["x", "y"], ["t", "h"]
    )


def test_emissions_of_a_small_vocabulary():
    display = EmissionMatrixDisplay.from_estimator(two_coins())
    assert render(display) == [["h", "t"], ["x", "y"]]
    assert cells(display) == [[".10", ".90"], [".80", ".20"]]
    display = EmissionMatrixDisplay.from_estimator(two_coins(), symbols=["t"], labels=["y"])
    assert cells(display) == [[".20"]]


def test_emissions_of_a_large_vocabulary_are_each_tags_commonest():
    words = [f"w{i}" for i in range(40) for _ in range(i + 1)]
    tagger = skhmm.HMMTagger(model="classic").fit([words, ["rare"]], [["A"] * len(words), ["B"]])
    symbols = EmissionMatrixDisplay.from_estimator(tagger).symbols
    assert symbols == [*(f"w{i}" for i in range(39, 24, -1)), "rare"]


def heights(patch):
    data = patch.get_data()
    return data.values - data.baseline, data.edges


def test_tracks_keep_one_position_in_a_million_and_zoom_in_on_it():
    path = np.zeros(10**6, int)
    path[654_321] = 1
    display = PosteriorTracksDisplay(np.eye(3)[path], path=path, display_labels=[0, 1, 2]).plot()
    assert render(display)[1] == ["0", "1"]
    (highest, edges), (mean, _), (on_path, _) = map(heights, display.tracks_[1])
    (place,) = np.flatnonzero(highest > 1e-9)
    assert edges[place] < 654_321 < edges[place + 1]
    assert np.flatnonzero(on_path > 1e-9).tolist() == [place]
    assert mean[place] == pytest.approx(highest[place] / np.diff(edges)[place])

    display.ax_.set_xlim(654_300, 654_400)
    mean, edges = heights(display.tracks_[1][1])
    assert edges[mean.argmax()] == 654_320.5
    assert mean.max() == pytest.approx(highest[place])


def test_tracks_of_a_model():
    sequence = list("t" * 300 + "h" * 300)
    display = PosteriorTracksDisplay.from_estimator(two_coins(), sequence, labels=["y"])
    assert list(display.tracks_) == ["y"]
    mean = heights(display.tracks_["y"][1])[0]
    assert mean / mean.max() == pytest.approx(two_coins().predict_proba([sequence])[0][:, 1], 0.01)
    with pytest.raises(ValueError, match="PosteriorTracksDisplay"):
        LatticeDisplay.from_estimator(two_coins(), sequence)
    with pytest.raises(ValueError, match="at least one position"):
        PosteriorTracksDisplay.from_estimator(two_coins(), [])


def test_49_labels_do_not_overlap():
    display = of_labels([f"TAG{i}" for i in range(49)])
    display.figure_.draw_without_rendering()
    boxes = [tick.get_window_extent() for tick in display.ax_.get_yticklabels()]
    assert not any(first.overlaps(second) for first, second in pairwise(boxes))


def test_dollars_stay_text():
    labels = ["$", "PRP$", r"$\nonsense$"]
    assert render(of_labels(labels)) == [labels, labels]


@pytest.mark.usefixtures("only_bundled_fonts")
def test_characters_without_a_font_become_code_points():
    with pytest.warns(UserWarning, match="No installed font has '我'"):
        display = of_labels(["我", "é\n"])
    assert render(display)[0] == ["<6211>", "é\\n"]


@pytest.mark.usefixtures("only_bundled_fonts")
def test_a_font_that_matplotlib_has_not_listed_is_found(monkeypatch):
    # STIX has this symbol, which the default font lacks.
    path = f"{matplotlib.get_data_path()}/fonts/ttf/STIXGeneral.ttf"
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [path])
    assert render(of_labels(["⌒"]))[0] == ["⌒"]


def test_bad_input():
    with pytest.raises(NotFittedError):
        TransitionMatrixDisplay.from_estimator(skhmm.HMMTagger())
    with pytest.raises(ValueError, match=r"'C'.*not one of the tags"):
        ConfusionMatrixDisplay.from_predictions([["A"]], [["B"]], labels=["C"])
    with pytest.raises(ValueError, match="normalize must be"):
        ConfusionMatrixDisplay.from_predictions([["A"]], [["B"]], normalize=True)
    with pytest.raises(ValueError, match="not 981 by 981"):
        of_labels(range(981))
    with pytest.raises(ValueError, match="not 0 by 0"):
        LatticeDisplay.from_estimator(skhmm.HMMTagger().fit(X, Y), [])
    assert not pyplot.get_fignums()


def test_matplotlib_is_needed_only_to_draw():
    script = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "from skhmm.plots import TransitionMatrixDisplay\n"
        "TransitionMatrixDisplay([[1]], display_labels=['A']).plot()"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: Plots need the plot extra: pip install matplotlib" in result.stderr
