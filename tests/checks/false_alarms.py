"""How often true statements fail on awkward samples, at the level of one in a million.

`python -m tests.checks.false_alarms` prints the table in book/judging.md. Each column of a
sample is one trial, and the level of the whole check is set so that each column has LEVEL.
"""

import numpy as np
from scipy import stats

from reprolib import checks
from reprolib.checks.display import markdown_table

LAWS = {
    "normal": stats.norm(),
    "exponential": stats.expon(),
    "χ² on 1 degree": stats.chi2(1),
    "gamma, shape 0.1": stats.gamma(0.1),
    "lognormal, σ = 1": stats.lognorm(1),
    "lognormal, σ = 2": stats.lognorm(2),
    "Pareto, index 3": stats.pareto(3),
    "Student, 5 degrees": stats.t(5),
    "Bernoulli, 0.01": stats.bernoulli(0.01),
    "Bernoulli, 0.5": stats.bernoulli(0.5),
    "Poisson, 3": stats.poisson(3),
}
COUNTS = (20, 200, 2000)
BLOCK = 10**6  # draws at a time


def mean(law, samples, level):
    return checks.mean("", samples, law.mean(), level=level)


def rate(law, samples, level):
    return checks.rate("", samples, law.mean(), level=level)


def variance(law, samples, level):
    return checks.variance("", samples, law.var(), level=level)


def count(tests, law, replicates, draws, seed=0):
    """The number of trials and, for each test, how many failed and how many it did not judge."""
    rng, columns = np.random.default_rng(seed), min(draws, BLOCK) // replicates
    level, blocks = 1 - (1 - checks.LEVEL) ** columns, max(draws // BLOCK, 1)
    tally = np.zeros((len(tests), 2), dtype=int)
    for _ in range(blocks):
        samples = law.rvs((replicates, columns), random_state=rng)
        for row, test in zip(tally, tests, strict=True):
            measured, expected, tolerance = test(law, samples, level).compared.T
            row += (abs(measured - expected) > tolerance).sum(), np.isinf(tolerance).sum()
    return blocks * columns, tally


def cell(trials, failed, unsuited):
    return f"{failed}" + f" ({unsuited / trials:.0%})" * int(unsuited >= 0.005 * trials)


if __name__ == "__main__":
    table = []
    for name, law in LAWS.items():
        found = [count([mean, variance], law, replicates, 2 * 10**7) for replicates in COUNTS]
        table.append([name, *(cell(n, *tally[test]) for test in (0, 1) for n, tally in found)])
    heads = [f"{test}, {replicates:,}" for test in ("mean", "variance") for replicates in COUNTS]
    print(markdown_table(["Law", *heads], [["trials", *[n for n, _ in found] * 2], *table]))
