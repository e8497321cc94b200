"""Every solver, and the compiled Gram matrix, against plain.py on random problems."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import Gradient, Heat, Helmholtz, Laplacian, Operator
from reprolib.piks import PIKSRegressor, iterative, plain, posterior

pytestmark = pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")
each_seed = pytest.mark.parametrize("seed", range(10))


class Case:
    """A random kernel, operator, sample and regularisation."""

    def __init__(self, seed, n=None, m=None):
        rng = np.random.default_rng(seed)
        p = rng.integers(2, 4)
        mixed = Operator([{tuple(rng.multinomial(2, [1 / p] * p).tolist()): 0.7, (0,) * p: -2}] * 2)
        self.operator = [Gradient(), Laplacian(), Heat(0.3), Helmholtz(2), mixed][seed % 5]
        self.D, self.values = self.operator.components(p), plain.identity(p)
        nu, scales = rng.choice([2.5, 3.5, 4.5, math.inf]), rng.uniform(0.4, 1.5, p)
        self.kernel = Gaussian(scales) if nu == math.inf else Matern(nu, scales)
        self.k = plain.radial_kernel(nu, scales)
        n, m = n or rng.integers(5, 30), m or rng.integers(5, 30)
        self.X, self.T = rng.random((n, p)), rng.random((6, p))
        self.Z = self.X if seed % 4 == 3 else rng.random((m, p))
        self.y, self.d = rng.normal(size=n), rng.normal(size=(len(self.Z), len(self.D)))
        self.ridge, self.weight = 10 ** rng.uniform(-4, -1), 10 ** rng.uniform(-2, 0.5)

    def fit(self, kernel=None, **options):
        arguments = kernel or self.kernel, self.operator, self.ridge, self.weight
        model = PIKSRegressor(*arguments, standardize=False, **options)
        return model.fit(self.X, self.y, self.d, self.Z)

    def kernel_form(self):
        data = self.X, self.y, self.Z, self.d
        return plain.kernel_form(self.k, self.D, *data, self.ridge, self.weight)

    def operator_form(self, features):
        """Weights and the function u, for ``features(operator, points)`` (components, q, rank)."""
        phi, Dphi = features(self.values, self.X)[0], features(self.D, self.Z)
        w = plain.operator_form(phi, self.y, Dphi, self.d, self.ridge, self.weight)
        return w, lambda operator, points: (features(operator, points) @ w).T

    def assert_same(self, model, u):
        assert_allclose(model.predict(self.T), u(self.values, self.T)[:, 0], atol=1e-8)
        assert_allclose(model.predict_operator(self.T), u(self.D, self.T), atol=1e-7)


@each_seed
def test_the_exact_solver_is_lemma_a2(seed, each_backend):
    case = Case(seed)
    case.assert_same(case.fit(), case.kernel_form())


@pytest.mark.parametrize("seed", range(3))
def test_conjugate_gradients_are_lemma_a2(seed, monkeypatch):
    case = Case(5 * seed + 1, n=500, m=200)
    case.kernel, case.k, case.ridge = Gaussian(2.0), plain.radial_kernel(math.inf, 2.0), 0.05
    monkeypatch.setattr(iterative, "SMALLEST", 0)
    monkeypatch.setattr(posterior, "factorise", lambda *_: pytest.fail("the iteration stood aside"))
    case.assert_same(case.fit(), case.kernel_form())


@each_seed
def test_nystrom_is_lemma_a1_on_the_centres_span(seed, each_backend):
    case = Case(seed)
    model = case.fit(solver="nystrom", n_centers=5)
    centres = case.values, model.centers_
    whiten = np.linalg.inv(np.linalg.cholesky(plain.gram(case.k, *centres, *centres))).T

    def features(operator, points):
        return (plain.gram(case.k, operator, points, *centres) @ whiten).reshape(-1, len(points), 5)

    case.assert_same(model, case.operator_form(features)[1])


@each_seed
@pytest.mark.parametrize("cutoff", [1, 4], ids=["few features", "many features"])
def test_the_periodic_solvers_are_lemma_a1_which_minimises_the_risk(seed, cutoff, each_backend):
    case, kernel = Case(seed, n=25), PeriodicMatern(4, cutoff, period=6.0)

    def features(operator, points):
        return kernel.features(points, operator)

    def risk(w):
        u, Du = features(case.values, case.X)[0] @ w, (features(case.D, case.Z) @ w).T
        return plain.risk(u, case.y, Du, case.d, np.linalg.norm(w), case.ridge, case.weight)

    w, u = case.operator_form(features)
    case.assert_same(case.fit(kernel), u)
    step = np.random.default_rng(seed).normal(size=len(w))
    assert risk(w + step) == pytest.approx(risk(w - step), rel=1e-9)  # a quadratic, at its least


@pytest.mark.parametrize("number", range(4))
def test_the_plain_file_equals_the_sixty_digit_reference(reference, number):
    data = reference("piks")
    case = data["cases"][number]
    X, y, Z, T = (np.array(data[name], float) for name in "XyZT")
    nu = {"matern52": 2.5, "matern72": 3.5}.get(case["kernel"], math.inf)
    D = {"gradient": Gradient(), "laplacian": Laplacian()}[case["operator"]].components(2)
    k, d = plain.radial_kernel(nu, data["length_scale"]), np.reshape(case["d"], (len(Z), -1))
    u = plain.kernel_form(k, D, X, y, Z, d, data["lambda"], data["gamma"])
    assert_allclose(u(plain.identity(2), T)[:, 0], case["u_hat"], atol=1e-10)
    assert_allclose(u(D, T), case["Du_hat"], atol=1e-10)
