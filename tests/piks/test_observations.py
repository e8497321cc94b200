"""Groups of observations: against closed forms, against a dense Gaussian process, and refused."""

import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.stats import multivariate_normal
from sklearn.model_selection import cross_val_predict

from reprolib import use_backend
from reprolib.kernels import Matern, PeriodicMatern
from reprolib.operators import Gradient, Heat, Identity, Laplacian, Operator
from reprolib.piks import Observations, PIKSRegressor, derivative_block, plain

each_solver = pytest.mark.parametrize("solver", ["exact", "nystrom"])
solvable = pytest.mark.filterwarnings("error")
unsolvable = pytest.mark.filterwarnings("ignore::reprolib.piks.ResidualWarning")
GRID = np.indices((13, 13)).reshape(2, -1).T / 12
EDGE = (GRID % 1 == 0).any(axis=1)
QUERIES = np.random.default_rng(0).random((300, 2))


def assert_solves(model, exact, queries=QUERIES):
    assert np.abs(model.predict(queries) - exact(queries)).max() < 0.01 * np.ptp(exact(queries))


@each_solver
@pytest.mark.parametrize("given", ["functions", "arrays"])
@solvable
def test_poisson_with_dirichlet_and_neumann_sides(solver, given):
    def exact(P):
        return np.sin(np.pi * P[:, 0]) * np.cos(2 * P[:, 1])

    def flux(P):
        return -2 * np.sin(np.pi * P[:, 0]) * np.sin(2 * P[:, 1])

    sides, ends = GRID[GRID[:, 0] % 1 == 0], GRID[GRID[:, 1] % 1 == 0]
    parts = [
        (Laplacian(), GRID[~EDGE], lambda P: -(np.pi**2 + 4) * exact(P)),
        (Gradient([1]), ends, flux),
    ]
    groups = [Observations(D, Z, v if given == "functions" else v(Z)) for D, Z, v in parts]
    assert_solves(PIKSRegressor(solver=solver).fit(sides, exact(sides), observations=groups), exact)


@pytest.mark.slow
@each_solver
@solvable
def test_darcy_flow_through_a_permeability_that_varies_fiftyfold(solver):
    def permeability(P):
        return np.exp(3 * P[:, 0] + P[:, 1])

    def exact(P):  # the flux along x depends on y alone
        return 300 + (1 - np.exp(-3 * P[:, 0])) / (1 - np.exp(-3))

    darcy = permeability * (Laplacian() + 3 * Gradient([0]) + Gradient([1]))
    groups = [
        Observations(darcy, GRID[~EDGE], 0.0),
        Observations(Identity(), GRID[GRID[:, 0] % 1 == 0], exact),
        Observations(Gradient([1]), GRID[GRID[:, 1] % 1 == 0], 0.0),
    ]
    model = PIKSRegressor(solver=solver).fit(None, None, observations=groups)
    assert_solves(pickle.loads(pickle.dumps(model)), exact)


@pytest.mark.slow
@pytest.mark.parametrize(("slope", "source"), [(3, 0), (5, np.zeros(121)), (9, 0)])
@solvable
def test_darcy_flow_between_two_pressures_is_not_a_spike_at_each_side(slope, source):
    def exact(P):
        return np.log1p(slope * P[:, 0])

    darcy = (lambda P: 1 + slope * P[:, 0]) * Laplacian() + slope * Gradient([0])
    sides, ends = GRID[GRID[:, 0] % 1 == 0], GRID[GRID[:, 1] % 1 == 0]
    groups = [Observations(darcy, GRID[~EDGE], source), Observations(Gradient([1]), ends, 0)]
    assert_solves(PIKSRegressor().fit(sides, exact(sides), observations=groups), exact)


@each_solver
@solvable
def test_a_robin_condition_on_the_disk(solver):
    def exact(P):
        return 5 + P[:, 0] ** 3 - 3 * P[:, 0] * P[:, 1] ** 2 - (P**2).sum(axis=1)

    def polar(radius, angle):
        return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])

    i, angle = np.arange(120) + 0.5, np.arange(40) * np.pi / 20
    robin = Operator({(1, 0): lambda P: P[:, 0], (0, 1): lambda P: P[:, 1]}) + 2 * Identity()
    groups = [
        Observations(Laplacian(), polar(np.sqrt(i / 120), 2.4 * i), -4.0),
        Observations(robin, polar(1, angle), 6 + 5 * np.cos(3 * angle)),
    ]
    model = PIKSRegressor(solver=solver).fit(np.empty((0, 2)), [], observations=groups)
    assert_solves(model, exact, polar(QUERIES[:, 0], 7 * QUERIES[:, 1]))


@solvable
def test_a_radial_problem_whose_coefficient_is_nearly_singular():
    r = np.linspace(1e-6, 1, 40)[:, None]
    bessel = Operator({(2,): 1.0, (1,): lambda P: 1 / P[:, 0]})
    model = PIKSRegressor(operator=bessel).fit([[1.0]], [0.0], lambda P: -16 * P[:, 0] ** 2, r)
    assert_solves(model, lambda P: 1 - P[:, 0] ** 4, r)


def ripple(P):
    return 2 + np.sin(3 * P[:, 0] + P[:, 1])


VARYING = Operator([{(2, 0): ripple, (0, 2): ripple, (0, 0): -1.0}, {(1, 0): lambda P: P[:, 1]}])


class Dense:
    """Three groups, and their Gaussian process written out from plain.py's derivatives."""

    def __init__(self):
        rng = np.random.default_rng(1)
        self.X, Z, B = rng.random((3, 12, 2))
        self.y, self.k = rng.normal(size=12), plain.radial_kernel(3.5, 0.6)
        self.groups = [
            Observations(VARYING, Z, rng.normal(size=(12, 2)), 0.01),
            Observations(Gradient([1]), B[:5], 0.5, 2.0),
        ]
        self.parts = [(Identity(), self.X), (VARYING, Z), (Gradient([1]), B[:5])]
        self.t = np.concatenate([self.y, self.groups[0].values.T.ravel(), np.full(5, 0.5)])
        self.noise = np.diag(np.repeat([12e-3, 12e-3 / 0.01, 5e-3 / 2], [12, 24, 5]))

    def fit(self, kernel, **options):
        model = PIKSRegressor(kernel, ridge=1e-3, standardize=False, **options)
        return model.fit(self.X, self.y, observations=self.groups)

    def gram(self, rows, columns):
        def entry(first, X, second, Z):
            return sum(
                np.outer(c(X) if callable(c) else c, e(Z) if callable(e) else e)
                * (-1) ** sum(b) * self.k(np.add(a, b), X[:, None] - Z)
                for (a, c), (b, e) in product(first, second)
            )  # fmt: skip

        rows, columns = (
            [(c, P) for D, P in side for c in D.components(2)] for side in (rows, columns)
        )
        return np.block([[entry(*row, *column) for column in columns] for row in rows])


@pytest.mark.parametrize("case", ["exact", "nystrom", "few features", "many features"])
def test_mean_deviation_and_likelihood_are_the_dense_gaussian_process(case, each_backend):
    data, query = Dense(), [(VARYING, QUERIES[:7])]
    if "features" in case:
        kernel = PeriodicMatern(3, 2 if case == "few features" else 4, period=3.0)
        k, mu = kernel.spectrum(2)
        omega, mu = 2 * np.pi / 3 * k, np.where(k.any(axis=1), 2 * mu, mu)
        data.k = lambda a, h: (np.exp(1j * h @ omega.T) @ (mu * ((1j * omega) ** a).prod(1))).real
        model = data.fit(kernel)
    else:
        model = data.fit(Matern(3.5, 0.6), solver=case, n_centers=10)
    prior, covariance = data.gram(query, query).diagonal(), data.gram
    if case == "nystrom":
        basis = [(Identity(), model.centers_)]

        def covariance(rows, columns):
            return data.gram(rows, basis) @ np.linalg.solve(
                data.gram(basis, basis), data.gram(basis, columns)
            )

    A, cross = covariance(data.parts, data.parts) + data.noise, covariance(query, data.parts)
    gain = np.linalg.solve(A[36:, 36:], A[36:, :36]).T  # the last group is a known equation
    innovation, S = data.t[:36] - gain @ data.t[36:], A[:36, :36] - gain @ A[36:, :36]
    amplitude = innovation @ np.linalg.solve(S, innovation) / 36
    expected = multivariate_normal.logpdf(innovation, cov=amplitude * S)
    assert model.log_marginal_likelihood() == pytest.approx(expected, rel=1e-7)

    amplitude = max(amplitude, data.t @ np.linalg.solve(A, data.t) / 41)
    variance = prior - (cross * np.linalg.solve(A, cross.T).T).sum(axis=1)
    mean, std = model.predict_operator(QUERIES[:7], VARYING, return_std=True)
    assert_allclose(mean.T.ravel(), cross @ np.linalg.solve(A, data.t), atol=1e-7)
    assert_allclose(std.T.ravel(), np.sqrt(amplitude * variance), rtol=1e-6)


def test_derivative_blocks_take_variable_coefficients(each_backend):
    data = Dense()
    block = derivative_block(Matern(3.5, 0.6), data.X, QUERIES[:5], VARYING, VARYING)
    assert_allclose(block, data.gram([(VARYING, data.X)], [(VARYING, QUERIES[:5])]), atol=1e-9)


def test_derivatives_are_one_such_group(wave):
    data = wave(15, 20)
    papers, group = data.fit(PIKSRegressor()), Observations(Gradient(), data.Z, data.d)
    model = PIKSRegressor().fit(data.X, data.y, observations=group)
    assert_allclose(model.predict(data.T), papers.predict(data.T), atol=1e-12)
    assert model.observation_weights_ == (papers.derivative_weight_,)


def test_each_groups_noise_is_tuned_unless_its_weight_is_given(wave):
    coarse, fine, rest = (
        wave(40, 100, 0.1, noise, seed) for seed, noise in enumerate([1, 0.03, 1])
    )
    groups = [Observations(Gradient(), each.Z, each.d) for each in (coarse, fine)]
    groups += [Observations(Gradient(), rest.Z[:9], rest.d[:9], weight) for weight in (1e-3, 0)]
    weights = PIKSRegressor().fit(fine.X, fine.y, observations=groups).observation_weights_
    # Each variance comes from 200 draws, so the logarithm of their ratio has an s.e. of 0.14.
    assert np.log(weights[1] / weights[0] * 0.03**2) == pytest.approx(0, abs=0.7)
    assert weights[2:] == (1e-3, 0)


def test_results_follow_the_units_of_the_inputs_the_target_and_each_equation():
    data, scale, unit = Dense(), np.array([1e3, 1e-2]), 1e5

    def fitted(scale, unit, factor):
        drift = Operator({(1, 0): lambda P: scale[0] * ripple(P / scale), (0, 0): 2.0})
        group = Observations(factor * drift, scale * data.parts[1][1], factor * unit * data.y[::-1])
        model = PIKSRegressor().fit(scale * data.X, unit * data.y, observations=[group])
        found = np.array(model.predict(scale * QUERIES, return_std=True)) / unit
        return found, model.log_marginal_likelihood() + 24 * np.log(unit) + 12 * np.log(factor)

    for found, expected in zip(fitted(scale, unit, 1e-7), fitted(np.ones(2), 1, 1), strict=True):
        assert_allclose(found, expected, atol=1e-5)


def test_cross_validation_passes_the_groups_whole():
    data, model = Dense(), PIKSRegressor(Matern(3.5), ridge=1e-3)
    found = cross_val_predict(model, data.X, data.y, cv=3, params={"observations": data.groups})
    model.fit(data.X[4:], data.y[4:], observations=data.groups)
    assert_allclose(found[:4], model.predict(data.X[:4]), atol=1e-12)


@unsolvable
def test_the_device_tunes_and_answers_as_numpy_does(cupy):
    data = Dense()
    groups = [Observations(VARYING, data.parts[1][1], 1.0)]
    expected = (
        PIKSRegressor().fit(data.X, data.y, observations=groups).predict(data.X, return_std=True)
    )
    with use_backend("cupy"):
        groups = [Observations(VARYING, cupy.asarray(data.parts[1][1]), 1.0)]
        model = PIKSRegressor().fit(cupy.asarray(data.X), data.y, observations=groups)
        found = [each.get() for each in model.predict(cupy.asarray(data.X), return_std=True)]
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.slow
@unsolvable
def test_the_likelihood_finds_a_diffusivity():
    sensors = np.array(list(product(np.linspace(0, 1, 10), [0.1, 0.3, 0.5, 0.7, 0.9])))
    y = np.exp(-0.1 * np.pi**2 * sensors[:, 0]) * np.sin(np.pi * sensors[:, 1])
    y += 0.01 * np.random.default_rng(0).normal(size=50)

    def loss(diffusivity):
        model = PIKSRegressor(operator=Heat(diffusivity)).fit(sensors, y, 0.0, GRID[::2])
        return -model.log_marginal_likelihood()

    best = minimize_scalar(loss, bounds=(0.02, 0.4), options={"xatol": 2e-3})
    assert best.x == pytest.approx(0.1, rel=0.1)


@pytest.mark.slow
@unsolvable
@pytest.mark.parametrize("weight", [np.inf, "auto"])
def test_exact_boundary_values_leave_the_likelihood_to_five_readings(weight):
    def exact(P):
        return np.exp(-0.1 * np.pi**2 * P[:, 0]) * np.sin(np.pi * P[:, 1])

    sensors, edge = 0.2 + 0.6 * QUERIES[:5], GRID[(GRID[:, 0] == 0) | (GRID[:, 1] % 1 == 0)]
    y = exact(sensors) + 0.01 * np.random.default_rng(0).normal(size=5)

    def likelihood(diffusivity):
        heat = Observations(Heat(diffusivity), GRID[::2], 0)
        groups = [heat, Observations(Identity(), edge, exact(edge), weight)]
        return PIKSRegressor().fit(sensors, y, observations=groups).log_marginal_likelihood()

    slopes = np.diff([likelihood(each) for each in (0.03, 0.06, 0.1, 0.15, 0.25, 0.4)])
    assert np.sign(slopes).tolist() == [1, 1, -1, -1, -1]


@pytest.mark.parametrize(
    ("group", "message"),
    [
        (Observations(Laplacian(), GRID, np.zeros(3)), r"values must have shape \(169, 1\)"),
        (Observations(Gradient(), GRID, GRID[:, 0]), r"values must have shape \(169, 2\)"),
        (Observations(Laplacian(), GRID[:, :1], 0.0), "points has 1 columns"),
        (Observations(Laplacian(), GRID[:0], 0.0), "0 sample"),
        (Observations(Laplacian(), GRID, np.nan), "values contains NaN"),
        (Observations(Laplacian(), GRID, np.ma.masked_equal(GRID[:, 0], 0)), "masked"),
        (Observations(Laplacian(), GRID, 0.0, -1), "weight must be"),
        (Observations("laplacian", GRID, 0.0), "operator must be an Operator"),
        (Observations(Operator({(1, 0): np.inf}), GRID, 0.0), "coefficient"),
        (Observations(Operator({(1, 0): lambda P: P}), GRID, 0.0), "a number for each"),
        (Observations(Operator({(1, 0): lambda P: 0}), GRID, 0.0), "zero at every point"),
        (
            Observations(Operator({(1, 0): lambda P: np.where(P[:, 0] < 1, 1, np.nan)}), GRID, 0.0),
            r"not finite at \[1. 0.\]",
        ),
        (Observations(Operator({(3, 0): ripple}), GRID, 0.0), "too rough"),
        ((Laplacian(), GRID, 0.0), "must be an Observations"),
    ],
)
def test_a_bad_group_is_refused_by_its_place(group, message):
    groups = [Observations(Laplacian(), GRID, 0.0), group]
    with pytest.raises((ValueError, TypeError), match=rf"observations\[1\].*{message}"):
        PIKSRegressor(Matern(2.5)).fit(GRID, GRID[:, 0], observations=groups)


def test_equations_alone_have_no_likelihood():
    model = PIKSRegressor().fit(
        None, None, observations=Observations(Identity(), GRID[::9], ripple)
    )
    with pytest.raises(ValueError, match="needs measurements"):
        model.log_marginal_likelihood()
