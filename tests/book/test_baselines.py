"""A baseline notices a number that moves, and takes no notice of rounding."""

import numpy as np
import pytest

from reprolib import checks
from tests.book import baselines

VALUES = np.random.default_rng(0).lognormal(sigma=2, size=30_000)


def lines(*evidence, id="a:claim", measurements=None, **entry):
    claim = {"id": id, "verdict": "confirmed", "checks": [c.to_json() for c in evidence]} | entry
    outcomes = {"claims": [claim], "findings": [], "measurements": measurements or {}}
    compared = {f"{id}: {check.name}": check.compared for check in evidence}
    return baselines.describe("a/notebook", outcomes, compared)


def moved(before, after):
    return baselines.differences(after, baselines.read(baselines.refreshed(before, {})))


def bounded(values):
    return lines(checks.at_most("bounded", values, 1e6))


@pytest.mark.parametrize("count", [1, 5, 7, 30_000])
def test_any_one_value_shows_when_it_moves_beyond_its_allowance(count):
    values = VALUES[:count]
    for place in {0, count // 3, count // 2, count - 1}:
        for sign in (-1, 1):
            changed = values.copy()
            changed[place] += sign * 1.05 * (1e-9 * 1e6 + 1e-5 * values[place])
            assert moved(bounded(values), bounded(changed))


def test_rounding_in_every_value_does_not_show():
    noise = np.random.default_rng(1).normal(size=len(VALUES))
    assert not moved(bounded(VALUES), bounded(VALUES * (1 + 1e-10 + 1e-10 * noise)))


def test_an_exchange_shows_and_so_does_a_value_that_is_not_finite():
    values = VALUES[:50]
    assert moved(bounded(values), bounded(np.r_[values[2::-1], values[3:]]))
    assert moved(bounded(values), bounded(np.r_[-np.inf, values[1:]]))


def test_either_of_two_tied_comparisons_may_be_the_record():
    def tied(nudge, std_error=0.1):
        return lines(checks.estimate("tied", [1.25 + nudge, 1.75], std_error, [1, 2]))

    record = "a:claim: tied", "record"
    assert tied(1e-12)[record].text != tied(-1e-12)[record].text
    assert not moved(tied(1e-12), tied(-1e-12))
    assert moved(tied(1e-12), tied(-1e-12, std_error=0.101))


def test_a_chaotic_value_may_move_by_four_standard_errors():
    def chaotic(value):
        return lines(checks.estimate("mean", value, 0.01, 1), id="clt:boosting-std-error")

    assert not moved(chaotic(1.01), chaotic(0.975))
    assert moved(chaotic(1.01), chaotic(0.965))


def test_a_search_is_pinned_to_its_side_of_the_bound():
    def search(end):
        return lines(checks.at_most("Lemma A.5", end, 1), id="explore:counterexamples")

    assert not moved(search(10.56), search(22.39))
    assert moved(search(10.56), search(0.9))


def test_a_difference_names_the_line_and_both_values():
    before = lines(resolution=0.02, measurements={"gone": 1.0, "size": 2.0})
    after = lines(resolution=0.03, measurements={"size": 2.1, "new": None})
    assert [" ".join(message.split()) for message in moved(before, after)] == [
        "a:claim resolution, pinned: 0.02 resolution, found: 0.03",
        "measurements size, pinned: 2 size, found: 2.1",
        "measurements new, pinned: nothing new, found: nan",
        "measurements gone, pinned: 1 gone, found: nothing",
    ]


def test_refreshing_rewrites_only_what_moved():
    old = baselines.refreshed(lines(measurements={"still": 1.0, "moved": 2.0}), {})
    found = lines(measurements={"still": 1.0001, "moved": 2.5})
    assert baselines.refreshed(found, baselines.read(old)) == old.replace("moved: 2", "moved: 2.5")
