"""Small corpora, and a way to tell whether two models give the same answers."""

import random

import numpy as np


def tagged(*sentences):
    """Turn sentences such as "the/DT cat/NN" into X and y."""
    pairs = [[item.rsplit("/", 1) for item in sentence.split()] for sentence in sentences]
    return [[w for w, _ in row] for row in pairs], [[t for _, t in row] for row in pairs]


def segmented(*sentences):
    """Turn sentences such as "我 看 书" into X and y."""
    words = [sentence.split() for sentence in sentences]
    return ["".join(row) for row in words], words


def paired(X, y):
    return [list(zip(*row, strict=True)) for row in zip(X, y, strict=True)]


POS = tagged(
    *["the/DT cat/NN sleeps/VB ./P", "a/DT dog/NN runs/VB ./P", "the/DT bird/NN sings/VB ./P"] * 5
)
TEXTS, SEG = segmented(*["我们 喜欢 春天", "他们 喜欢 音乐", "我 看 书", "图书馆 很 大"] * 5)
# Texts, each with a stretch that no segmenter of Chinese may cut.
SEGMENTATION_RULES = [
    ("我看12.75%", "12.75"),
    ("我看crème和книга", "crème"),
    ("我看crème和книга", "книга"),
    ("我看cre\u0300me和кни\u0301га", "cre\u0300me"),
    ("我看cre\u0300me和кни\u0301га", "кни\u0301га"),
    ("我看👍🏽书", "👍🏽"),
    ("我看🇩🇪🇫🇷书", "🇫🇷"),
    ("我看👨\u200d👩\u200d👧书", "👨\u200d👩\u200d👧"),
]

_WORDS = {
    "D": ["the", "a", "that", "this", "some"],
    "N": ["cat", "saw", "run", "light", "Rome", "dogs", "walking", "that", "42", "fish", "owls"],
    "V": ["saw", "run", "walking", "sleeps", "light", "fish", "jumped", "is"],
    "A": ["light", "red", "walking", "some", "quiet", "well-fed"],
}
_FOLLOWERS = {"": "DDNNA", "D": "NNNA", "N": "VVVND", "V": "DDNA", "A": "NNAV"}
_CHINESE = "我 我们 们 天 春天 天天 看 看书 书 图书 图书馆 馆 大 大学 学 学生 生 大学生 春 3 25 DNA"


def random_tagged(n_sentences, seed=0):
    """Return sentences in which many words have several tags, and some are rare."""
    rng, X, y = random.Random(seed), [], []
    for _ in range(n_sentences):
        tags = [""]
        for _ in range(rng.randint(1, 6)):
            tags.append(rng.choice(_FOLLOWERS[tags[-1]]))
        y.append(tags[1:])
        X.append([rng.choice(_WORDS[tag]) + rng.choice([""] * 9 + ["s", "y"]) for tag in y[-1]])
    return X, y


def random_segmented(n_texts, seed=0):
    """Return texts that can be cut into known words in several ways."""
    rng, words = random.Random(seed), _CHINESE.split()
    return segmented(*(" ".join(rng.choices(words, k=rng.randint(1, 6))) for _ in range(n_texts)))


def unseen_sentences(estimator, n_sentences=30):
    """Return input that no sample corpus holds, with an empty sentence and unknown symbols."""
    if hasattr(estimator, "predict_spans"):
        return [*random_segmented(n_sentences, seed=99)[0], "", "鹅看 12.5本书é"]
    return [*random_tagged(n_sentences, seed=99)[0], [], ["the", "Zorbing", "7", "saw"]]


def assert_same_model(first, second, X=None, rtol=1e-5):
    """Compare by probabilities, which show far smaller differences than the best paths do."""
    X = unseen_sentences(first) if X is None else X
    assert first.classes_.tolist() == second.classes_.tolist()
    np.testing.assert_allclose(first.score_samples(X), second.score_samples(X), rtol=rtol)
    tables = (np.vstack(estimator.predict_proba(X)) for estimator in (first, second))
    np.testing.assert_allclose(*tables, atol=rtol)
    assert first.predict(X) == second.predict(X)


def large_batch(estimator):
    """Return enough input to be worth three workers."""
    pieces = unseen_sentences(estimator, 400)
    sentences = [pieces[index] * (1 + index % 50) for index in range(400)]
    return sentences * (500_000 // sum(map(len, sentences)) + 1)


_ENGLISH = {
    "NOUN": ["cat", "note", "book", "e-mail", "garden", "teacher", "ice cream", "owl", "café"],
    "VERB": ["sees", "likes", "takes", "finds"],
    "PROPN": ["Lee", "Mira", "Oslo", "Reed"],
}


def random_documents(n_texts, seed=0):
    """Return made-up English with spaces, and the sentences of each text as (word, tag) pairs."""
    rng, X, y = random.Random(seed), [], []
    frames = [
        "The/DET  NOUN  VERB  a/DET  NOUN ./PUNCT",
        "Dr./PROPN  PROPN  does/AUX n't/PART  see/VERB  the/DET  NOUN !/PUNCT",
        "A/DET  NOUN ,/PUNCT  PROPN 's/PART  NOUN ,/PUNCT  VERB  (/PUNCT 12.5/NUM )/PUNCT ./PUNCT",
    ]
    for _ in range(n_texts):
        text, sentences = "", []
        for frame in rng.choices(frames, k=rng.randint(1, 4)):
            sentences.append([])
            for item in [*frame.split(" "), ""]:
                word, _, tag = item.rpartition("/")
                word = word or (rng.choice(_ENGLISH[tag]) if tag else " ")
                text += word
                sentences[-1] += [(word, tag)] if tag else []
        X.append(text.strip())
        y.append(sentences)
    return X, y


def words_of(y):
    return [[word for sentence in text for word, _ in sentence] for text in y]
