import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermegauss
from scipy.stats import poisson

from reprolib.ckme.theory import embedding, inner_product, noise_variance, path_errors


def test_inner_product_matches_hermite_quadrature():
    z, weights = hermegauss(80)
    weights = weights / weights.sum()
    gram = np.exp(-((0.4 + 0.3 * z[:, None] - (-1 + 0.8 * z)) ** 2) / 2)
    assert inner_product(0.4, 0.3, -1, 0.8) == pytest.approx(weights @ gram @ weights, rel=1e-12)


def test_coordinates_reproduce_the_closed_form_inner_products():
    means, sds = np.linspace(-2, 2, 6), np.array([0, 0.3, 1, 0, 0.5, 0.1])
    coordinates = embedding(means, sds, terms=60)
    expected = inner_product(means[:, None], sds[:, None], means, sds)
    np.testing.assert_allclose(coordinates @ coordinates.T, expected, atol=1e-13)


def test_truncation_loses_a_poisson_tail():
    y = np.array([1.5, -2.0, 3.0])
    lost = 1 - np.square(embedding(y)).sum(axis=-1)
    np.testing.assert_allclose(lost, poisson.sf(15, y**2), rtol=1e-6)


def test_noise_variance_of_a_standard_normal():
    assert noise_variance(1.0) == pytest.approx(1 - 3**-0.5)


class RunningMean:
    total, count = 0.0, 0

    def update(self, X, values):
        self.total, self.count = self.total + values.sum(axis=0), self.count + len(X)
        self.estimate = self.total[None] / self.count


def test_path_errors_match_the_kernel_trick():
    Y = np.random.default_rng(0).normal(0.2, 0.3, 30)
    errors = path_errors(RunningMean(), Y[:, None], Y, embedding(np.array([0.2]), 0.3), [1, 8, 30])
    for error, y in zip(errors, (Y[:1], Y[:8], Y), strict=True):
        expected = inner_product(y[:, None], 0, y, 0).mean() + inner_product(0.2, 0.3, 0.2, 0.3)
        assert error == pytest.approx(expected - 2 * inner_product(y, 0, 0.2, 0.3).mean())


@pytest.mark.parametrize("sizes", [[3, 3], [6], [0]])
def test_path_errors_refuse_sizes_that_the_sample_cannot_give(sizes):
    with pytest.raises(ValueError, match="sizes"):
        path_errors(RunningMean(), np.zeros((5, 1)), np.zeros(5), np.zeros((1, 4)), sizes)
