import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from reprolib._core.validation import ExtrapolationWarning
from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import Gradient, Helmholtz, Laplacian, Operator
from reprolib.piks import DerivativeData, PIKSRegressor, tuning

pytestmark = pytest.mark.filterwarnings("error")


def fixed(**options):
    return PIKSRegressor(**{"kernel": Matern(), "ridge": 1e-3, "derivative_weight": 0.3, **options})


def test_standardising_equals_the_same_problem_posed_in_the_datas_units(wave):
    data, operator = wave(20, 25), Helmholtz(1.5)
    X, Z, T = (points * [3.0, 0.2] + 7 for points in (data.X, data.Z, data.T))
    y, d, spread = data.y + 40, data.d[:, 0], np.vstack([X, Z]).std(axis=0)
    model = fixed(operator=operator).fit(X, y, d, Z)
    by_hand = fixed(
        kernel=Matern(2.5, spread),
        operator=operator,
        derivative_weight=0.3 * spread.min() ** 4,  # the largest coefficient is scale⁻²
        standardize=False,
    ).fit(X, y - y.mean(), d - 1.5**2 * y.mean(), Z)
    np.testing.assert_allclose(model.predict(T), by_hand.predict(T) + y.mean(), rtol=1e-10)
    expected = by_hand.predict_operator(T) + 1.5**2 * y.mean()
    np.testing.assert_allclose(model.predict_operator(T), expected, atol=1e-8)


def test_predicted_derivatives_equal_differences_of_predictions(wave):
    data = wave(20, 25)
    model = data.fit(PIKSRegressor())
    up, down = (
        np.column_stack([model.predict(data.T + s * h) for h in np.eye(2)]) for s in (1e-3, -1e-3)
    )
    laplacian = (up + down - 2 * model.predict(data.T)[:, None]).sum(axis=1, keepdims=True) / 1e-6
    np.testing.assert_allclose(model.predict_operator(data.T), (up - down) / 2e-3, atol=1e-4)
    np.testing.assert_allclose(model.predict_operator(data.T, Laplacian()), laplacian, atol=1e-3)


@settings(max_examples=8)
@given(
    st.lists(st.floats(-8, 8), min_size=3, max_size=3),
    st.floats(-100, 100),
    st.sampled_from(["exact", "nystrom"]),
    st.integers(0, 2**32),
)
def test_defaults_ignore_units_shifts_and_row_order(wave, exponents, shift, solver, seed):
    data, rng = wave(15, 20), np.random.default_rng(seed)
    *scale, unit = 10.0 ** np.array(exponents)
    X, Z, T = ((points + shift) * scale for points in (data.X, data.Z, data.T))
    i, j = rng.permutation(15), rng.permutation(20)
    model = PIKSRegressor(solver=solver, n_centers=25)
    expected, slopes = data.fit(model).predict(data.T), model.predict_operator(data.T)
    model.fit(X[i], (data.y[i] + shift) * unit, data.d[j] * unit / scale, Z[j])
    np.testing.assert_allclose(model.predict(T) / unit - shift, expected, atol=1e-6)
    np.testing.assert_allclose(model.predict_operator(T) * scale / unit, slopes, atol=1e-5)


def test_data_sorted_by_target_give_the_same_fit_when_tuned_on_a_sample(wave, monkeypatch):
    monkeypatch.setattr(tuning, "SEARCH_SIZE", 40)
    monkeypatch.setattr(tuning, "FINAL_SIZE", 100)
    data = wave(300, 1)
    order = np.argsort(data.y)
    shuffled = PIKSRegressor().fit(data.X, data.y).predict(data.T)
    ordered = PIKSRegressor().fit(data.X[order], data.y[order]).predict(data.T)
    np.testing.assert_allclose(ordered, shuffled, atol=1e-6)


@pytest.mark.parametrize("kind", ["at X", "apart", "apart, m = n"])
def test_cross_validation_equals_a_loop_over_folds(wave, kind):
    data = wave(21, 21 if kind == "apart, m = n" else 30)
    params = {
        "at X": {"derivatives": data.at_X},
        "apart": {"derivatives": data.d, "derivative_points": data.Z},
        "apart, m = n": {"derivatives": DerivativeData(data.Z, data.d)},
    }[kind]
    expected = []
    for train, test in KFold(3).split(data.X):
        given = (data.at_X[train],) if kind == "at X" else (data.d, data.Z)
        expected.extend(fixed().fit(data.X[train], data.y[train], *given).predict(data.X[test]))
    predictions = cross_val_predict(fixed(), data.X, data.y, cv=3, params=params)
    np.testing.assert_allclose(predictions, expected, atol=1e-12)


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_holds_out_whole_groups_with_their_derivatives(wave, routing):
    data, groups, expected = wave(21, 1), np.arange(21) % 3, []
    for train, test in GroupKFold(3).split(data.X, groups=groups):
        model = fixed().fit(data.X[train], data.y[train], data.at_X[train])
        expected.append(model.score(data.X[test], data.y[test]))
    search = GridSearchCV(fixed(), {"ridge": [1e-3]}, cv=GroupKFold(3), refit=False)
    with config_context(enable_metadata_routing=routing):
        search.fit(data.X, data.y, groups=groups, derivatives=data.at_X)
    assert search.best_score_ == pytest.approx(np.mean(expected))


def test_a_search_over_a_pipeline_prefers_to_use_the_derivatives(wave):
    data = wave(15, 40)
    grid = {"piksregressor__derivative_weight": [0, 1], "piksregressor__kernel__nu": [2.5, 3.5]}
    search = GridSearchCV(make_pipeline(SimpleImputer(), fixed()), grid, cv=3, error_score="raise")
    search.fit(data.X, data.y, piksregressor__derivatives=DerivativeData(data.Z, data.d))
    assert search.best_params_["piksregressor__derivative_weight"] == 1


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()])
@pytest.mark.parametrize("model", [fixed(), PIKSRegressor()], ids=["explicit", "tuned"])
def test_a_scaler_that_leaves_the_derivatives_behind_is_refused(wave, scaler, model):
    data = wave(80, 1)
    with pytest.raises(ValueError, match="derivatives contradict y"):
        make_pipeline(scaler, model).fit(data.X, data.y, piksregressor__derivatives=data.at_X)
    with pytest.raises(ValueError, match="derivatives contradict y"):
        TransformedTargetRegressor(model, transformer=scaler).fit(
            data.X, data.y, derivatives=data.at_X
        )


@pytest.mark.parametrize("factor", [-1, 0.001, 0.3, 2.54, 1000])
def test_one_column_of_derivatives_in_other_units_is_refused_by_its_place(wave, factor):
    data = wave(60, 40, seed=1)
    with pytest.raises(ValueError, match="contradict y: column 1 is") as refusal:
        PIKSRegressor().fit(data.X, data.y, data.d * [1, factor], data.Z)
    assert float(str(refusal.value).split()[6]) == pytest.approx(factor, rel=0.2)


@pytest.mark.parametrize("seed", range(20))
def test_true_derivatives_are_never_refused(seed):
    rng = np.random.default_rng(seed)
    p, n, m = rng.integers(1, 5), *rng.choice([3, 10, 30, 100], 2)
    waves = rng.normal(size=(p, 4)) * 10 ** rng.uniform(-1.5, 1, (p, 4))
    sizes, phases = 10 ** rng.uniform(-2, 0, 4), 7 * rng.random(4)
    X, Z = rng.random((n, p)), rng.uniform(0, rng.choice([1, 2]), (m, p))
    y, d = np.sin(X @ waves + phases) @ sizes, (sizes * np.cos(Z @ waves + phases)) @ waves.T
    y, d = (a + 10 ** rng.uniform(-4, 0) * a.std() * rng.normal(size=a.shape) for a in (y, d))
    assert fixed().fit(X, y, d, Z).derivative_weight_ == 0.3


def test_data_frames_pass_through_a_column_selector_and_keep_their_order(wave):
    pd = pytest.importorskip("pandas")
    data = wave(20, 25)
    X, Z, d, T = (pd.DataFrame(a, columns=["a", "b"]) for a in (data.X, data.Z, data.d, data.T))
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), fixed())
    labelled = X.assign(label=pd.array(["text", None] * 10, dtype="string"))
    pipeline.fit(labelled, data.y, piksregressor__derivatives=DerivativeData(Z, d))
    expected = data.fit(fixed()).predict(data.T)
    np.testing.assert_allclose(pipeline.predict(T.assign(label="text")), expected, atol=1e-12)
    with pytest.raises(ValueError, match="same order"):
        fixed().fit(X, data.y, d, Z).predict_operator(T[["b", "a"]])
    with pytest.raises(ValueError, match="derivative_points has columns"):
        fixed().fit(X, data.y, d, Z[["b", "a"]])
    with pytest.raises(ValueError, match="derivatives has the columns of X in another order"):
        fixed().fit(X, data.y, d[["b", "a"]], Z)


@pytest.mark.parametrize("convert", [np.ndarray.tolist, np.float32, np.int8, np.asfortranarray])
def test_lists_and_any_numeric_type_give_the_float64_fit_after_pickling(wave, convert):
    data = wave(20, 25)
    arrays = [np.round(20 * a) for a in (data.X, data.y, data.d / 20, data.Z)]
    model = pickle.loads(pickle.dumps(fixed().fit(*map(convert, arrays))))
    expected = fixed().fit(*arrays).predict(arrays[3])
    np.testing.assert_allclose(model.predict(convert(arrays[3])), expected, atol=1e-9)


def test_a_fit_does_not_change_with_the_callers_arrays(wave):
    data = wave(20, 25)
    model = data.fit(fixed(standardize=False))
    before = model.predict(data.T)
    data.X[:], data.Z[:], model.kernel.length_scale = 0, 0, 5.0
    np.testing.assert_array_equal(model.predict(data.T), before)


@pytest.mark.parametrize("gap", [1e-16, 1e-8, 1e-4])
def test_the_derivative_is_continuous_at_a_training_point(wave, gap):
    data = wave(20, 25)
    model = data.fit(fixed())
    near = model.predict_operator(data.Z + gap)
    np.testing.assert_allclose(near, model.predict_operator(data.Z), atol=1e-12 + 100 * gap)


def twice(data, gap):
    """X, y and the gradients, followed by the same values at points ``gap`` away."""
    return np.vstack([data.X, data.X + gap]), np.tile(data.y, 2), np.tile(data.at_X, (2, 1))


@pytest.mark.parametrize("gap", [0.0, 1e-8])
@pytest.mark.parametrize("solver", ["exact", "nystrom"])
def test_repeated_rows_do_not_spoil_a_tuned_fit(wave, gap, solver):
    data = wave(15, 1)
    once = PIKSRegressor(solver=solver).fit(data.X, data.y, data.at_X).score(data.X, data.y)
    assert PIKSRegressor(solver=solver).fit(*twice(data, gap)).score(data.X, data.y) > once - 1e-6


@pytest.mark.parametrize(
    ("solver", "gap", "ridge"), [("exact", 0.0, 1e-8), ("exact", 1e-8, 1e-8), ("nystrom", 0, 1e-20)]
)
def test_repeating_every_row_leaves_the_risk_and_so_the_fit_unchanged(wave, solver, gap, ridge):
    data, model = wave(15, 1), fixed(ridge=ridge, solver=solver)
    once = model.fit(data.X, data.y, data.at_X).predict(data.T)
    repeated = model.fit(*twice(data, gap)).predict(data.T)
    np.testing.assert_allclose(repeated, once, atol=1e-7 + 100 * gap)


@pytest.mark.parametrize("gap", [0.0, 1e-8])
def test_without_a_ridge_repeated_rows_are_refused_or_fitted_by_least_squares(wave, gap):
    """The exact system is singular. Nyström's is not, and more centres cannot fit worse."""
    data = wave(15, 1)
    with pytest.raises(ValueError, match="raise ridge"):
        fixed(ridge=1e-20, solver="exact").fit(*twice(data, gap))

    def risk(*rows):
        model = fixed(ridge=1e-20, solver="nystrom", standardize=False).fit(*rows)
        slopes = ((model.predict_operator(data.X) - data.at_X) ** 2).sum(axis=1)
        return np.mean((model.predict(data.X) - data.y) ** 2 + 0.3 * slopes)

    assert risk(*twice(data, gap)) < risk(data.X, data.y, data.at_X) + 1e-6


def test_a_constant_column_a_constant_target_and_one_row_all_fit(wave):
    data = wave(20, 1)
    X = np.column_stack([data.X, np.full(20, 3.0)])
    model = PIKSRegressor(operator=Gradient([0, 1])).fit(X, data.y, data.at_X)
    expected = PIKSRegressor().fit(data.X, data.y, data.at_X).predict(data.X)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-3)
    flat = PIKSRegressor().fit(data.X, np.full(20, 7.0), np.zeros((20, 2)))
    np.testing.assert_allclose(flat.predict(data.T), 7.0)
    line = np.linspace(0, 3, 20)[:, None]  # one value and many slopes: an integral
    integral = PIKSRegressor().fit([[0.0]], [1.0], np.cos(line), line)
    trapezoid_error = (3 / 19) ** 2 / 12
    np.testing.assert_allclose(integral.predict(line), 1 + np.sin(line[:, 0]), atol=trapezoid_error)


@pytest.mark.parametrize("solver", ["exact", "nystrom"])
def test_a_far_query_gives_the_mean_and_a_warning(wave, solver):
    data = wave(20, 25)
    model = data.fit(PIKSRegressor(solver=solver))
    with pytest.warns(ExtrapolationWarning, match="2 of 3 queries"):
        predictions = model.predict([[0.0, 0.0], [1e4, 0.0], [1e300, -1e300]])
    np.testing.assert_allclose(predictions[1:], data.y.mean())


def test_a_query_between_two_clusters_is_far(wave):
    X = np.concatenate([np.linspace(0, 1, 10), np.linspace(100, 101, 10)])[:, None]
    model = fixed(standardize=False).fit(X, np.sin(X[:, 0]))
    with pytest.warns(ExtrapolationWarning, match="1 of 3 queries"):
        model.predict([[0.5], [50.0], [102.0]])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["derivatives", "derivative_points"])
def test_a_value_that_is_not_finite_is_refused_by_its_arrays_name(wave, name, bad):
    data = wave(10, 12)
    arrays = {"X": data.X, "y": data.y, "derivatives": data.d, "derivative_points": data.Z}
    arrays[name][3] = bad
    with pytest.raises(ValueError, match=f"Input {name} contains"):
        fixed().fit(**arrays)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ridge": 0}, "ridge must be finite and above 0"),
        ({"ridge": "1e-3"}, "ridge must be a number"),
        ({"derivative_weight": -1}, "derivative_weight"),
        ({"kernel": Matern(0.5)}, "too rough.*nu=1.5"),
        ({"kernel": Gaussian([1, 2, 3])}, "length_scale"),
        ({"kernel": PeriodicMatern(), "solver": "nystrom"}, "not for a periodic kernel"),
        ({"operator": "gradient"}, "operator must be an Operator"),
        ({"operator": Operator({(1,): 1})}, "each of the 2 inputs"),
        ({"operator": Laplacian()}, r"derivatives must have shape \(12, 1\)"),
        ({"schedule": "paper"}, "schedule must be"),
    ],
)
def test_a_bad_argument_is_refused_by_name(wave, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        wave(10, 12).fit(fixed(**options))


def test_an_empty_set_of_derivatives_leaves_the_fit_to_the_values(wave):
    data, model = wave(10, 12), fixed(operator=(lambda P: 2 + P[:, 0]) * Gradient())
    expected = model.fit(data.X, data.y).predict(data.T)
    model.fit(data.X, data.y, data.d[:0], data.Z[:0])
    np.testing.assert_array_equal(model.predict(data.T), expected)


def test_derivative_data_that_do_not_fit_together_are_refused(wave):
    data = wave(10, 12)
    for arguments, message in [
        ((data.d,), "pass derivative_points"),
        ((None, data.Z), "without derivatives"),
        ((data.d, data.Z[:, :1]), "derivative_points has 1 columns"),
        ((DerivativeData(data.Z, data.d), data.Z), "must be left out"),
    ]:
        with pytest.raises(ValueError, match=message):
            fixed().fit(data.X, data.y, *arguments)
