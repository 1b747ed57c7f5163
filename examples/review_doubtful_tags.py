"""Use the tagger's confidence to choose what a person should check. Needs the datasets extra."""

import numpy as np

from skhmm import HMMTagger
from skhmm.datasets import load_peoples_daily

X, y = load_peoples_daily("train")
tagger = HMMTagger().fit(X[:5000], y[:5000])
X_new, y_new = X[-1000:], y[-1000:]

probabilities = np.concatenate(tagger.predict_proba(X_new))
wrong = tagger.classes_[probabilities.argmax(axis=1)] != np.concatenate(y_new)
for threshold in (0.6, 0.9, 0.99):
    doubtful = probabilities.max(axis=1) < threshold
    print(
        f"Checking the {doubtful.mean():.0%} of tags under {threshold} "
        f"finds {doubtful[wrong].mean():.0%} of the errors."
    )

sentence = ["他们", "研究", "发展", "问题"]
print("Readings of", *sentence)
for tags, log_probability in tagger.predict_nbest([sentence], 3)[0]:
    print(f"  {np.exp(log_probability):.2f}", *tags)
print("Once a person marks 发展 as vn:", *tagger.predict([sentence], [[None, None, "vn", None]])[0])

forward, backward = tagger.score_samples([sentence, sentence[::-1]])
print(f"Log-likelihood: {forward:.1f}, and {backward:.1f} backwards")
