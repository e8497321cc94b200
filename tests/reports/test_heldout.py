"""Splits, losses and baselines against scikit-learn, SciPy and direct counts."""

import warnings

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from scipy.special import expit
from sklearn import metrics
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

pytest.importorskip("pandas")

from reprolib import datasets, reports
from reprolib.checks import Run
from reprolib.checks.records import MIME_TYPE
from reprolib.reports.baselines import neighbour_forecasts, ridge_forecasts
from reprolib.reports.heldout import deal

LEVELS = [0.1, 0.5, 0.9]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_equal_inputs_share_a_fold_whatever_the_row_order(rng, shown):
    table = reports.load_table("", shipped="concrete")
    fold = reports.split(table, 5, np.random.default_rng(1))
    assert len({(k, *row) for k, row in zip(fold, table.X, strict=True)}) == 992
    assert np.bincount(fold).min() >= 992 // 5
    assert "(38 here)" in shown[0]["text/markdown"]
    order = rng.permutation(len(fold))
    np.testing.assert_array_equal(deal(table.X[order], 5, np.random.default_rng(1)), fold[order])


def test_a_rare_class_reaches_every_fold(rng):
    y = (np.arange(200) < 5).astype(float)
    assert sorted(deal(rng.normal(size=(200, 2)), 5, rng, y)[:5]) == [0, 1, 2, 3, 4]


def test_a_class_at_one_input_is_refused(rng, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n" + "0,yes\n" * 5 + "".join(f"{k},no\n" for k in range(1, 30)))
    with pytest.raises(reports.TableError, match="class 'yes'"):
        reports.split(reports.load_table(path, task="classification"), 5, rng)


def test_a_few_distinct_inputs_are_split_by_row(rng):
    assert np.bincount(deal(np.arange(60)[:, None] % 3, 5, rng)).tolist() == [12] * 5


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
    pinball = [metrics.mean_pinball_loss(y, q, alpha=p) for p, q in zip(LEVELS, f, strict=True)]
    assert reports.pinball_loss(y, f, LEVELS).mean() == pytest.approx(np.mean(pinball))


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


def test_conformal_widths_are_order_statistics_of_the_other_folds():
    errors, fold = -np.arange(1.0, 29), (np.arange(28) >= 19).astype(int)
    assert reports.conformal_half_widths(errors, fold, 0.9)[[0, -1]].tolist() == [28, 18]
    assert reports.conformal_half_widths(errors, fold, 0.95)[[0, -1]].tolist() == [np.inf, 19]


def test_the_margin_holds_a_fresh_error_at_its_level_and_the_check_uses_other_folds(rng, shown):
    fold = np.arange(39) % 3
    margins = [reports.observation_margin(Run(), e, fold, 0.9) for e in rng.normal(size=(400, 39))]
    held = 2 * stats.norm.cdf(margins) - 1  # Beta(36, 4), with mean 0.9
    assert held.mean() == pytest.approx(0.9, abs=5 * stats.beta(36, 4).std() / 20)
    reports.observation_margin(Run(), np.where(fold == 0, 9.0, 1.0), fold, 0.9)
    assert shown[-1][MIME_TYPE]["values"]["observation_coverage"] == pytest.approx(2 / 3)
    assert reports.observation_margin(Run(), np.ones(39), fold, 0.99) == np.inf


def test_chords_keep_apart_places_a_metre_from_each_other():
    chords = pdist(reports.unit_vectors(np.array([[0, 180], [1e-5, 180], [0, -179.99998]])))
    np.testing.assert_allclose(chords, np.radians(1e-5) * np.sqrt([1, 4, 5]), rtol=1e-4)


def test_baseline_means_match_scikit_learn(rng):
    X, y, Q = rng.normal(size=(80, 2)), rng.normal(size=80), rng.normal(size=(9, 2))
    for k, forecast in zip([1, 7], neighbour_forecasts(X, y, Q, LEVELS, [1, 7]), strict=True):
        np.testing.assert_allclose(forecast[0], KNeighborsRegressor(k).fit(X, y).predict(Q))
    kernel = Matern(np.median(pdist(X)), nu=1.5)
    for ridge, forecast in zip([0.01, 1], ridge_forecasts(X, y, Q, LEVELS, [0.01, 1]), strict=True):
        peer = KernelRidge(ridge, kernel="precomputed").fit(kernel(X), y - y.mean())
        np.testing.assert_allclose(forecast[0], y.mean() + peer.predict(kernel(Q, X)), atol=1e-9)


@pytest.mark.parametrize("baseline", [reports.nearest_neighbours, reports.ridge_embedding])
def test_tuned_baselines_find_a_normal_law_s_quantiles(rng, baseline):
    X, Q = rng.random((800, 1)), np.linspace(0.1, 0.9, 50)[:, None]
    y = np.sin(6 * X[:, 0]) + 0.5 * rng.normal(size=800)
    truth = np.sin(6 * Q[:, 0]) + 0.5 * stats.norm.ppf([0.5, *LEVELS])[:, None]
    forecast = baseline(X, y, Q, levels=LEVELS, rng=rng)
    # Tuning may take as few as 19 neighbours, which give a decile to 1.7 · 0.5 / √19 = 0.2.
    # Taking the mean for it would miss by 0.64.
    assert np.sqrt(np.mean((forecast - truth) ** 2, axis=1)).max() < 0.3
    assert (np.diff(forecast[1:], axis=0) >= 0).all()


def test_chords_match_the_haversine_formula():
    places = datasets.load_precipitation().X[::100]
    arcs = metrics.pairwise.haversine_distances(np.radians(places))[np.triu_indices(50, 1)]
    np.testing.assert_allclose(pdist(reports.unit_vectors(places)), 2 * np.sin(arcs / 2), atol=2e-6)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_differencing_removes_just_the_planted_nuisance(rng, order):
    t, y = np.linspace(0, 1, 30), rng.random(200)
    curves = np.outer(y, np.sin(9 * t)) + 0.05 * rng.normal(size=(200, 30))
    nuisance = 100 * rng.normal(size=(200, order)) @ np.vander(t, order).T
    assert reports.best_differences(curves + nuisance, y) == order
