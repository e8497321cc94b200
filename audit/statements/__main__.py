"""Usage: python -m audit.statements [FIRST_SEED]

The exit status is 1 if a false twin is confirmed, a true statement fails, or too few are confirmed.
"""

import sys

from audit.common import publish
from audit.statements import STATEMENTS, summary, tally

SEED, SEEDS = 9001, 50  # of the run that the book reports

first = int(sys.argv[1]) if sys.argv[1:] else SEED
seeds = range(first, first + SEEDS)
report, passed = summary({each: tally(each, seeds) for each in STATEMENTS}, seeds)
publish("statements", report)
sys.exit(not passed)
