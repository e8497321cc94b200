import json

import numpy as np
import pytest

from reprolib import checks
from reprolib.checks import control, verdict
from reprolib.checks.display import markdown_table
from reprolib.checks.verdicts import judge

GOOD = checks.identity("good", 1, 1, tolerance=0)
BAD = checks.identity("bad", 1, 2, tolerance=0)
BROKEN = checks.identity("broken", np.nan, 2, tolerance=0)
HOLDS = checks.hypothesis(True, "unused")
UNMET = checks.hypothesis(False, "the noise has no variance")
FAR = checks.within_reach(False, "raise n")


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([GOOD, control(BAD)], "confirmed"),
        ([GOOD, control(BAD), control(BAD, printed=True)], "corrected"),
        ([GOOD, control(BAD, experiment=True)], "not-reproduced"),
        ([GOOD, control(BAD), control(GOOD, printed=True)], "inconclusive"),
        ([GOOD, control(BROKEN)], "inconclusive"),
        ([GOOD, BAD, control(BAD)], "failed"),
        ([BAD, control(GOOD)], "failed"),
        ([*HOLDS.guard(GOOD, control(BAD)), HOLDS], "confirmed"),
        (HOLDS.guard(BAD, control(BAD)), "failed"),
        (UNMET.guard(BAD, control(BAD)), "not-applicable"),
        ([GOOD, control(BAD), *FAR.guard(BAD)], "inconclusive"),
        ([FAR, UNMET, GOOD, control(GOOD)], "not-applicable"),
        ([BAD, control(BAD), *FAR.guard(GOOD)], "failed"),
        ([BAD, UNMET], "failed"),
    ],
)
def test_verdict_follows_from_the_records(records, expected):
    assert verdict(records) == expected


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([GOOD, control(BAD, remedy="raise m")], ""),
        ([UNMET, FAR], "the noise has no variance"),
        ([FAR, FAR], "raise n"),
        (
            [FAR, control(GOOD, remedy="raise m")],
            "raise n; the control “good” was not rejected: raise m",
        ),
        ([GOOD, control(BROKEN)], "the control “broken” is not a number"),
        (
            [GOOD, control(checks.estimate("near", 1, 1, 0))],
            "the control “near” was not rejected: raise the number of replicates",
        ),
    ],
)
def test_an_undecided_claim_has_a_reason(records, reason):
    assert judge(records).get("reason", "") == reason


@pytest.mark.parametrize("records", [[], [GOOD], [control(BAD)], [HOLDS], [HOLDS, GOOD]])
def test_a_claim_needs_a_check_and_a_control(records):
    with pytest.raises(ValueError, match="at least one check and at least one control"):
        verdict(records)


def test_records_are_strict_json():
    record = json.loads(json.dumps(control(BROKEN, printed=True).to_json(), allow_nan=False))
    assert record["measured"] is None
    assert (record["control"], record["printed"], record["passed"]) == (True, True, False)
    assert "printed" not in GOOD.to_json()


def test_literal_text_stays_text_in_a_table():
    text = "<b>$x$</b> | *y* `z` [a](b) \\"
    page = (
        pytest.importorskip("markdown_it")
        .MarkdownIt("gfm-like", {"linkify": False})
        .render(markdown_table(["name", "value"], [[checks.literal(text), 1.5]]))
    )
    assert "<td>&lt;b&gt;$x$&lt;/b&gt; | *y* `z` [a](b) \\</td>" in page
