"""Classify Chinese texts by their words. Needs the datasets extra.

The reviews are made up, and model-labelled.
"""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skhmm import HMMSegmenter
from skhmm.datasets import load_peoples_daily

REVIEWS = {
    "hotel": ["房间很干净", "酒店的服务很好", "房间太小，服务也慢", "这家酒店离车站很近"],
    "book": ["故事非常感人", "作者的语言很生动", "小说的故事太长", "我喜欢这位作者的小说"],
}
texts = [text for group in REVIEWS.values() for text in group]
labels = [label for label, group in REVIEWS.items() for _ in group]

words, _ = load_peoples_daily("train")
segmenter = HMMSegmenter().fit(["".join(row) for row in words], words)

# Frozen, the segmenter is not refitted on the reviews' labels.
pipeline = make_pipeline(
    FrozenEstimator(segmenter), TfidfVectorizer(analyzer=list), LogisticRegression()
)
search = GridSearchCV(pipeline, {"logisticregression__C": [1, 10]}, cv=2).fit(texts, labels)

for text in ["酒店的房间很安静", "这部小说的作者很年轻"]:
    print(text, search.predict([text])[0])
