import json
from collections import Counter

import numpy as np
import pytest

pytest.importorskip("papermill")

from audit import blind, faults, script, statements
from audit.mutations import mutations
from audit.settings import chapters
from reprolib import checks
from reprolib.checks.parameters import read_parameters
from reprolib.suite import audits


@pytest.mark.parametrize("fault", faults.FAULTS, ids=lambda fault: fault["name"])
def test_each_fault_can_still_be_planted(fault):
    compile(faults.planted(fault), fault["file"], "exec")
    assert fault["new"] != fault["old"]


def simulated_runs(bias=0.0, std_error=1.0):
    """Thirty sound checks and one with the given flaw, on twenty seeds."""
    rng, runs = np.random.default_rng(0), {}
    for seed in range(20):
        found = [checks.estimate(f"sound {i}", rng.normal(), 1, 0) for i in range(30)]
        found.append(checks.estimate("suspect", bias + rng.normal(), std_error, 0, allowance=bias))
        found.append(checks.control(checks.estimate("wrong", 20 + rng.normal(), 1, 0)))
        claim = {"id": "a", "verdict": "confirmed", "checks": [c.to_json() for c in found]}
        runs[seed] = {"claims": [claim], "findings": []}
    return runs


def test_the_seed_audit_passes_sound_checks():
    text, passed = audits.seeds_summary(simulated_runs())
    assert passed
    assert "0 of 1 verdicts changed" in text and "0 lie outside" in text and "0 show a bias" in text


def test_the_seed_audit_names_a_changed_verdict():
    runs = simulated_runs()
    runs[7]["claims"][0]["verdict"] = "failed"
    text, passed = audits.seeds_summary(runs)
    assert "**1 of 1 verdicts changed** (`a`)" in text and not passed


def test_the_seed_audit_tells_a_bias_from_a_wrong_standard_error():
    text, _ = audits.seeds_summary(simulated_runs(bias=3))
    assert "`a`: suspect" in text and "0 lie outside" in text
    for std_error in (0.3, 4):
        assert "1 lie outside" in audits.seeds_summary(simulated_runs(std_error=std_error))[0]


def test_mutations_change_one_piece_of_arithmetic_and_no_index():
    source = "σ = -x[i + 1] * 2  # σ\ny /= [0] * n\nraise Error(a + b)\n"
    assert [m.apply(source).splitlines()[m.line - 1] for m in mutations(source)] == [
        "σ = (-x[i + 1] / 2)  # σ",
        "σ = (-x[i + 1] * 3)  # σ",
        "σ = (x[i + 1]) * 2  # σ",
        "y *= [0] * n",
    ]


TOY_LIBRARY = """
from reprolib._core.compiled import compiled
@compiled()
def _inner(x):
    return x - x
@compiled()
def zero(x):
    return _inner(x)
def unchecked(x):
    return x + x
def unused_result(x):
    return x * x
def never_called(x):
    return x / x
"""
TOY_NOTEBOOK = """
from reprolib import checks
from reprolib.flow import toy
run = checks.Run()
toy.unused_result(3.0)
run.record("", unchecked=toy.unchecked(3.0))
same = checks.identity("zero", toy.zero(3.0), 0, tolerance=0)
run.decide("toy", "", same, checks.control(checks.identity("one", 0, 1, tolerance=0)))
"""


@pytest.mark.slow
def test_the_blind_audit_tells_caught_from_surviving_and_harmless_faults():
    file, cell = "reprolib/flow/toy.py", {"cell_type": "code", "metadata": {}}
    with script.copy_of() as root:
        (root / file).write_text(TOY_LIBRARY)
        notebook = {"cells": [cell | {"source": TOY_NOTEBOOK}]}
        (root / "notebooks/toy.ipynb").write_text(json.dumps(notebook))
        sound = {"toy": script.execute("toy", {}, "--trace", root=root)}
        sites = [site for site in blind.sites(root, sound) if site[0] == file]
        trials = [blind.trial(root, sound, *site) for site in sites]
    assert {trial["old"]: trial["outcome"] for trial in trials} == {
        "x - x": blind.CAUGHT,
        "x + x": blind.SURVIVED,
        "x * x": blind.STILL,
    }
    report = blind.summary(trials, len(sites), seed=0)
    assert "**1 of 2 (50%)**" in report and "`(x - x)`" in report


@pytest.mark.parametrize("notebook", chapters(), ids=lambda nb: nb.name)
def test_random_settings_are_accepted_and_span_each_range(notebook):
    drawn = [audits.setting(notebook, 0, index) for index in range(200)]
    assert all(read_parameters(each, notebook.parameters) == each for each in drawn)
    assert set(notebook.parameters) - set(drawn[0]) <= {"profile", "backend", "replicates"}
    for name in drawn[0].keys() - {"seed"}:
        kind, values = notebook.parameters[name], [each[name] for each in drawn]
        if hasattr(kind, "low"):
            assert min(values.count(kind.low), values.count(kind.high)) >= 20


@pytest.mark.parametrize(
    ("verdict", "count", "error", "passed"),
    [
        ("inconclusive", 3, "", True),
        ("not-applicable", 4, "", False),
        ("failed", 1, "", False),
        ("corrected", 1, "ZeroDivisionError", False),
    ],
)
def test_the_settings_audit_passes_only_within_its_limits(verdict, count, error, passed):
    verdicts = [verdict] * count + ["confirmed"] * (20 - count)
    decided = [{"id": "a", "verdict": each, "reason": "why", "checks": []} for each in verdicts]
    trial = {"command": audits.command("toy", {"n": 3}), "error": error, "decided": decided}
    report, outcome = audits.settings_summary([trial], [0])
    assert outcome == passed and "`reprolib run toy -p n 3`" in report


@pytest.mark.parametrize("statement", statements.STATEMENTS, ids=lambda s: s.simulate.__name__)
def test_a_classical_statement_is_confirmed_and_its_false_twins_fail(statement):
    verdicts = statements.tally(statement, range(2))
    assert verdicts == {0: {"confirmed": 2}, -2: {"failed": 2}, 2: {"failed": 2}}


@pytest.mark.parametrize(
    ("true", "twin", "passed"),
    [
        ("confirmed", "inconclusive", True),
        ("inconclusive", "failed", True),
        ("failed", "failed", False),
        ("confirmed", "confirmed", False),
    ],
)
def test_one_wrong_verdict_fails_the_audit_of_statements(true, twin, passed):
    tally = {0: Counter([true] + 49 * ["confirmed"]), -2: Counter([twin]), 2: Counter(failed=50)}
    assert statements.summary({statements.STATEMENTS[0]: tally}, range(50))[1] == passed
