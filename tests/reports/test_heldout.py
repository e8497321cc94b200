"""Folds and comparisons against scikit-learn, SciPy and direct counts."""

import warnings

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

pytest.importorskip("python_calamine")

import pandas as pd

from benchmarks import tables
from reprolib import reports
from reprolib.checks import Run
from reprolib.checks.records import MIME_TYPE


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_equal_inputs_share_a_fold_unless_they_are_few(rng, shown, load):
    table = reports.load_table("", shipped="concrete", group="none", time="none")
    fold = reports.split(table, 5, rng)
    assert len({(k, *row) for k, row in zip(fold, table.X, strict=True)}) == 992
    few = load(pd.DataFrame({"x": np.arange(60) % 3, "y": rng.normal(size=60)}))
    assert np.bincount(reports.split(few, 5, rng)).tolist() == [12] * 5


def test_a_rare_class_reaches_every_fold_and_one_at_a_single_input_is_refused(rng, shown, load):
    frame = pd.DataFrame({"x": rng.normal(size=200), "y": np.arange(200) < 5})
    assert sorted(reports.split(load(frame, task="either"), 5, rng)[:5]) == [0, 1, 2, 3, 4]
    with pytest.raises(reports.TableError, match="only one group, time or class"):
        reports.split(load(frame.assign(x=frame.x * ~frame.y), task="either"), 5, rng)


def test_a_named_group_stays_whole_reaches_the_fit_and_is_no_input(rng, shown, load):
    frame = tables.independent(rng)[0].assign(shop=rng.integers(12, size=tables.ROWS))
    table = load(frame, group="shop")
    fold, seen = reports.split(table, 4, rng), []
    assert table.X.shape[1] == 3 and len({*zip(fold, frame.shop, strict=True)}) == 12

    def fit(X, y, queries, groups):
        seen.append(len(set(groups)))
        return queries[:, 0]

    reports.out_of_fold(fit, table.X, table.y, fold, groups=table.groups)
    assert seen == [9] * 4


def test_a_series_is_fitted_only_to_earlier_days_whatever_the_order_of_rows(rng, shown, load):
    frame = tables.independent(rng)[0].assign(day=rng.integers(50, size=tables.ROWS))
    table = load(frame, time="day")
    fold = reports.split(table, 5, rng)
    last = reports.out_of_fold(lambda X, y, Q: 0 * Q[:, 3] + X[:, 3].max(), table.X, table.y, fold)
    assert (last < frame.day)[fold >= 0].all() and np.isnan(last[fold < 0]).all()
    assert 0.6 < np.mean(fold >= 0) <= 2 / 3


@pytest.mark.parametrize(
    ("kind", "groups", "times"),
    [
        ("independent", [None], None),
        ("grouped", ["who"], None),
        ("grouped, without labels", ["a", "c"], None),
        ("serial", [None], "date"),
        ("serial, without dates", [None], "the order of rows"),
        ("sorted, with a running number", [None], None),
    ],
)
def test_the_errors_show_how_to_split(rng, load, kind, groups, times):
    frame = tables.KINDS[kind](rng)[0]
    group, time = (column and column.name for column in load(frame).dependence)
    assert group in groups and time == times
    assert load(frame, group="none", time="none").groups is None


@pytest.mark.parametrize("name", ["Time (s)", "time_ms", "order_date", "the order of rows"])
def test_a_series_is_found_by_a_clock_with_a_unit_and_despite_a_rare_flag(rng, load, name):
    frame, row = tables.serial_undated(rng)[0], np.arange(tables.ROWS)
    more = {"holiday": 1 * (row % 99 == 9)} if "rows" in name else {name: 7.5 * row}
    assert load(frame.assign(**more)).dependence[1].name == name


@pytest.mark.parametrize("keys", [["a"], ["kind", "y"], ["kind", "a"]], ids=str)
def test_sorting_and_rounding_make_no_series_and_no_groups(rng, load, keys):
    frame = tables.independent(rng)[0].assign(kind=rng.choice([*"uvw"], tables.ROWS))
    frame = frame.assign(b=frame.b.round(2), y=frame.y + np.sin(9 * frame.a))
    assert load(frame.sort_values(keys)).dependence == (None, None)


def test_classes_within_schools_go_by_school_and_a_panel_must_be_told(rng, load):
    (frame, _), row = tables.independent(rng), np.arange(tables.ROWS)
    level = rng.normal(size=(3, tables.ROWS))
    nested = frame.assign(
        class_id=row // 5,
        school_id=row // 25,
        y=level[0, row // 5] + 2 * level[1, row // 25] + frame.y,
    )
    assert load(nested).dependence[0].name == "school_id"
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(row % 30, "D")
    panel = frame.assign(
        shop_id=row // 30, day=days, y=level[0, row // 30] + level[2, row % 30] + frame.y
    )
    with pytest.raises(reports.TableError, match="'shop_id', 'day'.*--group.*--time"):
        reports.split(load(panel), 5, rng)
    assert load(panel, time="day").dependence[0] is None


def test_out_of_fold_matches_cross_val_predict(rng):
    X, y, fold = rng.normal(size=(50, 3)), rng.normal(size=50), rng.integers(4, size=50)
    fitted, first = reports.out_of_fold(
        lambda X, y, Q: (LinearRegression().fit(X, y).predict(Q), Q[:, 0]), X, y, fold
    )
    expected = cross_val_predict(LinearRegression(), X, y, cv=PredefinedSplit(fold))
    np.testing.assert_allclose(fitted, expected, atol=1e-12)
    np.testing.assert_array_equal(first, X[:, 0])


def test_warnings_join_the_report_once_a_kind(shown):
    with reports.cautions():
        for message in ("3 rows are far", "12 rows are far", "unstable"):
            warnings.warn(message, stacklevel=1)
    assert [bundle["text/markdown"].split()[-1] for bundle in shown] == ["far", "unstable"]


def test_losses_match_scikit_learn(rng):
    y, f = rng.integers(2, size=40), rng.normal(size=(3, 40))
    assert reports.log_loss(y, f[0]).mean() == pytest.approx(metrics.log_loss(y, expit(f[0])))


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize(
    ("t", "outcome"),
    [(-2.01, "| worse (1.0"), (-1.99, "no clear"), (1.99, "no clear"), (2.01, "| **better** (0.9")],
)
def test_wins_and_losses_match_a_paired_t_statistic_that_copies_do_not_inflate(
    rng, shown, t, outcome, copies
):
    theirs, noise = 10 + rng.random(30), stats.zscore(rng.normal(size=30), ddof=1)
    ours = theirs + noise + t / np.sqrt(30)
    assert stats.ttest_rel(ours, theirs).statistic == pytest.approx(t)
    rows = np.repeat(np.arange(30), copies)
    reports.compare(
        Run(), "RMSE", {"A": ours[rows], "k-NN": theirs[rows]}, rows[:, None], root=True
    )
    assert outcome in shown[0]["text/markdown"]
    expected = {"rmse_a": np.sqrt(ours.mean()), "rmse_k_nn": np.sqrt(theirs.mean())}
    assert shown[0][MIME_TYPE]["values"] == pytest.approx(expected)
