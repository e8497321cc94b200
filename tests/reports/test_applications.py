"""Each application notebook on a stranger's table, whose true function is known."""

import json
import re

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

pytest.importorskip("pandas")

import pandas as pd

from reprolib.checks.records import MIME_TYPE
from reprolib.paths import NOTEBOOKS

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

    def report(case, frame):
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
                    namespace.update(common | parameters)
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
    if "big" in out:
        assert np.mean((out["prediction"] == "'+yes") == (x > 0.5)) > 0.85
        assert out["probability of no"].between(out["lower"], out["upper"]).all()
        recorded = np.mean(-np.log(abs((out["big"] != "no") - out["probability of no"])))
    else:
        assert np.sqrt(np.mean((out["prediction"] - 10 * x**2) ** 2)) < 0.8  # the mean gets 3
        recorded = np.sqrt(np.mean((out["prediction"] - out[f"'{TARGET}"]) ** 2))
    tables = [b[MIME_TYPE]["values"] for b in shown if "| Held-out" in b.get("text/markdown", "")]
    assert next(iter(tables[0].values())) == pytest.approx(recorded)
    prose = "\n".join(bundle.get("text/markdown", "") for bundle in shown)
    assert "missing values:** 1, which leaves 120" in prose
    assert not re.search(r"concrete|penguin|Boeing|NOAA|Tecator|<b>|(?<!\\)\$|\bnan\b", prose)


@pytest.mark.parametrize("case", CASES)
def test_the_shortest_table_allowed_gives_finite_predictions(report, case):
    out = report(case, stranger(21))
    assert len(out) == 20 and np.isfinite(out.select_dtypes("number")).all(axis=None)
