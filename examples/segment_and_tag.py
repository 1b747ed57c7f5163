"""One pipeline from raw text to tagged words, tuned as a whole. Needs the datasets extra."""

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skhmm import HMMSegmenter, HMMTagger
from skhmm.datasets import load_peoples_daily

# A part of the corpus keeps the search short.
words, tags = (rows[:2500] for rows in load_peoples_daily("train"))
texts = ["".join(row) for row in words]
pairs = [list(zip(*row, strict=True)) for row in zip(words, tags, strict=True)]

grid = {"hmmsegmenter__smoothing": [0.5, 1], "hmmtagger__smoothing": [0.5, 1]}
search = GridSearchCV(make_pipeline(HMMSegmenter(), HMMTagger()), grid, cv=2)
search.fit(texts[:2000], pairs[:2000])

print(search.best_params_)
print(f"Held-out F1 over span and tag: {search.score(texts[2000:], pairs[2000:]):.2%}")
print(search.predict(["我们在北京学习中文。"])[0])
