"""Share a model with someone who must not load pickles. Needs `pip install skops`."""

from pathlib import Path

import skops.io

from skhmm import HMMTagger
from skhmm.io import read_columns

tagger = HMMTagger().fit(*read_columns(Path(__file__).parent / "data" / "train.tsv"))
data = skops.io.dumps(tagger)

# The receiver looks at what the file would build, and allows only what is expected.
print("Types to vet:", skops.io.get_untrusted_types(data=data))
received = skops.io.loads(data, trusted=["skhmm.HMMTagger"])
print(received.predict([["the", "cat", "sleeps"]])[0])
