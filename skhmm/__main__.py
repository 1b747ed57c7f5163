"""Run the command line as ``python -m skhmm``."""

import sys

from skhmm._cli import main

if __name__ == "__main__":
    sys.exit(main())
