"""Run the command line as ``python -m skhmm``."""

import sys

from skhmm._cli import as_process

if __name__ == "__main__":
    sys.exit(as_process())
