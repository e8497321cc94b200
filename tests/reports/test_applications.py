"""Each application notebook on a stranger's table, whose true function is known."""

import json
import re

import numpy as np
import pytest
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

pytest.importorskip("pandas")

import pandas as pd

from reprolib._core.paths import NOTEBOOKS
from reprolib.checks.records import MIME_TYPE

pytestmark = [pytest.mark.notebooks, pytest.mark.filterwarnings("error")]

SIZE, TARGET = "size, <b>cm</b>", r"=$\cost$"
CASES = {
    "flow_regression": ("flow_regression", {"features": f"{SIZE},shop"}),
    "flow_classification": ("flow_classification", {"features": f"{SIZE},shop", "target": "big"}),
    "boosting numbers": ("boosting_effects", {"features": f"{SIZE},shop", "replicates": 3}),
    "boosting classes": ("boosting_effects", {"features": SIZE, "target": "big", "replicates": 3}),
    "piks_gradients": ("piks_gradients", {"features": SIZE, "gradients": "slope", "replicates": 2}),
    "ckme_globe": ("ckme_globe", {"features": "lon,lat"}),
    "ckme_curves": ("ckme_curves", {"features": "t0..t7"}),
}


def stranger(n):
    """Sorted by its target, with a gap in its first row."""
    rng = np.random.default_rng(0)
    x = np.sort(rng.random(n))
    columns = {SIZE: x, "shop": rng.choice(["$a$", "東京", "-c"], n), "slope": 20 * x}
    columns |= {"lon": 170 * x, "lat": 10 * rng.random(n)}
    columns |= {f"t{k}": x * np.sin(k) for k in range(8)}
    columns["big"] = np.where(x + 0.1 * rng.normal(size=n) > 0.5, "+yes", "no")
    frame = pd.DataFrame(columns | {TARGET: 10 * x**2 + 0.3 * rng.normal(size=n)})
    frame.loc[0, [TARGET, "big"]] = None
    return frame


@pytest.fixture
def report(tmp_path, monkeypatch, shown):
    """Run a case's code cells in the table's folder, and return its predictions."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REPROLIB_JOBS", "1")
    monkeypatch.setenv("REPROLIB_PROGRESS", "0")

    def report(case, frame, **options):
        name, parameters = CASES[case]
        frame.to_csv("mine.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
        common = dict(data="mine.csv", decimal=",", predictions="out.csv", backend="numpy", folds=2)
        notebook = json.loads((NOTEBOOKS / "apply" / f"{name}.ipynb").read_text(encoding="utf-8"))
        namespace = {}
        with threadpool_limits(1):
            for cell in notebook["cells"]:
                if cell["cell_type"] == "code":
                    exec("".join(cell["source"]), namespace)
                if "parameters" in cell["metadata"].get("tags", []):
                    namespace.update(common | parameters | options)
        return pd.read_csv("out.csv")

    return report


@pytest.mark.parametrize("case", CASES)
def test_predictions_follow_the_true_function_and_the_report_is_the_table_s_own(
    report, shown, case
):
    frame = stranger(121)
    out, x = report(case, frame), frame[SIZE].to_numpy()[1:]
    assert out["row"].tolist() == list(range(3, 123))
    assert (out["lower"] <= out["upper"]).all() and (out["lower"] < out["upper"]).any()
    if "probability of no" in out:
        assert np.mean((out["prediction"] == "'+yes") == (x > 0.5)) > 0.85
        assert out["probability of no"].between(out["lower"], out["upper"]).all()
        recorded = np.mean(-np.log(abs((out["big"] != "no") - out["probability of no"])))
    else:
        assert np.sqrt(np.mean((out["prediction"] - 10 * x**2) ** 2)) < 0.8  # the mean gets 3
        recorded = np.sqrt(np.mean((out["prediction"] - out[f"'{TARGET}"]) ** 2))
    tables = [b[MIME_TYPE]["values"] for b in shown if "| Held-out" in b.get("text/markdown", "")]
    assert next(iter(tables[0].values())) == pytest.approx(recorded)
    prose = "\n".join(bundle.get("text/markdown", "") for bundle in shown)
    assert "Rows dropped:** 1, which leaves 120" in prose
    assert not re.search(r"concrete|penguin|Boeing|NOAA|Tecator|<b>|(?<!\\)\$|\bnan\b", prose)


@pytest.mark.parametrize("case", CASES)
def test_the_shortest_table_allowed_is_predicted_better_than_by_any_constant(report, case):
    # In a fold of ten rows the shop separates the classes by chance, so classifiers go without it.
    frame, options = stranger(21), {"features": SIZE} if "target" in CASES[case][1] else {}
    out, x = report(case, frame, **options), frame[SIZE].to_numpy()[1:]
    assert out["row"].tolist() == list(range(3, 23))
    assert out.notna().all(axis=None)
    assert (out["lower"] <= out["upper"]).all() and (out["lower"] < out["upper"]).any()
    if "probability of no" in out:
        found, truth = out["probability of no"], ndtr((0.5 - x) / 0.1)
    else:
        found, truth = out["prediction"], 10 * x**2
    assert np.mean((found - truth) ** 2) < truth.var() / 2  # the best constant gets truth.var()


@pytest.mark.parametrize("case", CASES)
def test_new_rows_are_predicted_by_name_and_their_limits_hold(report, shown, case):
    both = stranger(321)[1:].sample(frac=1, random_state=0)
    new = both[120:][both["shop"][120:] != "$a$"].iloc[:, ::-1].reset_index(drop=True)
    new.loc[1, [SIZE, "lat", "t3"]] = None
    new.drop(columns="slope").to_csv("new.csv", index=False)
    out = report(case, both[:120], predict="new.csv", level=0.8)
    assert out["row"].tolist() == list(range(2, len(new) + 2))
    assert out["problem"].dropna().index.tolist() == [1] and pd.isna(out["prediction"][1])
    out, new = out.drop(index=1), new.drop(index=1)
    if "probability of no" in out:
        assert np.mean((out["prediction"] == "'+yes") == (new[SIZE] > 0.5)) > 0.85
        wrong = np.mean((out["prediction"] == "no") != (new["big"] == "no"))
        assert any(f"error rate is {wrong:.1%}" in b.get("text/markdown", "") for b in shown)
        return
    assert np.sqrt(np.mean((out["prediction"] - 10 * new[SIZE] ** 2) ** 2)) < 0.8
    if case in ("flow_regression", "boosting numbers"):
        assert (out["observation_lower"] <= out["lower"]).all()
        assert (out["observation_upper"] >= out["upper"]).all()
    # 120 rows set the margin and about 130 test it, so the standard error is 0.05.
    inside = new[TARGET].between(out["observation_lower"], out["observation_upper"]).mean()
    assert inside > 0.8 - 3 * 0.05
    assert any(f"{inside:.1%} lie within" in bundle.get("text/markdown", "") for bundle in shown)


@pytest.mark.parametrize("case", CASES)
def test_a_series_is_predicted_only_forwards(report, shown, case):
    frame = stranger(91)[1:].sample(frac=1, random_state=0)
    frame["when"] = np.random.default_rng(0).permutation(pd.date_range("2024-01-01", periods=90))
    out = report(case, frame, time="when", target=CASES[case][1].get("target", TARGET))
    out = out.sort_values("when")
    assert out["fold"].fillna(0).tolist() == [0] * 30 + [1] * 30 + [2] * 30
    assert out["prediction"].notna().tolist() == [False] * 30 + [True] * 60
    prose = "\n".join(bundle.get("text/markdown", "") for bundle in shown)
    assert "a series, along when" in prose and not re.search(r"\bnan\b", prose)
