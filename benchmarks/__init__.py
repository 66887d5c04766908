"""Measures hamwise beside its peers, and writes docs/results.md. See `python -m benchmarks -h`."""

import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]

# The corpora and the scenarios are the tests' own, so that both measure the same thing.
sys.path.append(str(REPOSITORY / "tests"))
