"""Coverage of the tuned bands, on a few of the samples of ``python -m benchmarks bands``."""

import re
from pathlib import Path

import numpy as np
import pytest

from benchmarks.bands import Case, coverage, misses

TABLE = (Path(__file__).parents[2] / "book/measured/bands.md").read_text(encoding="utf-8")
SAMPLES = 80


def agrees_with_the_manual(model, missed):
    """Whether both coverages are within three standard errors of the table's, and not too wide."""
    name = " | ".join(map(str, model)) + " |"
    row = next(row for row in TABLE.splitlines() if name in row and "limit" in row)
    stated = np.array(re.findall(r"(\d+)%", row), dtype=float)
    found, (pointwise_error, _), width = coverage(missed)
    errors = np.array([pointwise_error, np.sqrt(95 * 5 / SAMPLES)])
    return (abs(found - stated) <= 3 * errors + 0.5).all() and width < 1.4  # 0.5 is the rounding


@pytest.mark.parametrize(
    "model",
    [
        ("regressor", "wave", 1, 50),
        ("regressor", "grouped root", 1, 120),
        ("classifier", "wave", 1, 50),
    ],
    ids=str,
)
@pytest.mark.slow
def test_the_bands_cover_the_population_flow_and_wrong_widths_are_caught(model):
    pointwise, simultaneous, *of_truth = misses(Case(*model, SAMPLES))
    assert (coverage(of_truth)[0] >= 93).all()
    assert agrees_with_the_manual(model, [pointwise, simultaneous])
    for factor in 2 / 3, 3 / 2:
        assert not agrees_with_the_manual(model, [pointwise / factor, simultaneous])
    assert not agrees_with_the_manual(model, [pointwise, simultaneous * 3 / 2])
