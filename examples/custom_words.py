"""Steer a segmenter with word lists, and locate its words. Needs the datasets extra."""

from skhmm import HMMSegmenter
from skhmm.datasets import load_peoples_daily

words, _ = load_peoples_daily("train")
segmenter = HMMSegmenter().fit(["".join(row) for row in words], words)
text = "她用 Visual C++ 研究云计算和区块链。"

for name, parameters in {
    "No lists": {},
    "Lexicon (likelier)": {"lexicon": ["云计算", "区块链"]},
    "User words (forced)": {"user_words": ["Visual C++", "云计算", ["区块", "链"]]},
}.items():
    segmenter.set_params(**{"lexicon": None, "user_words": None} | parameters)
    print(f"{name}:", " | ".join(segmenter.predict([text])[0]))

for start, end in segmenter.predict_spans([text])[0]:
    print(start, end, text[start:end])
