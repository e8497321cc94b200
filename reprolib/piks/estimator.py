"""Physics-informed kernel regression as a scikit-learn estimator."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from reprolib import validation
from reprolib._extrapolation import far_from, report_far, within
from reprolib.backend import Array, like, to_device
from reprolib.callers import HostScoreMixin
from reprolib.kernels import PeriodicMatern
from reprolib.operators import Components, Gradient, Operator, identity
from reprolib.piks import tuning
from reprolib.piks.estimator_inputs import is_constraint, make_problem, warn_if_transformed
from reprolib.piks.estimator_units import Scaling
from reprolib.piks.fast.solvers import Problem, solve_exact, solve_nystrom
from reprolib.validation import check_number, is_auto, query_data

FARTHEST = 1e150  # of a query's coordinates, whose squares must stay finite


@dataclass(eq=False, repr=False)
class PIKSRegressor(HostScoreMixin, RegressorMixin, BaseEstimator):
    """Kernel regression on values of u and on values of Du, for a linear differential operator D.

    It minimises (1/n) Σ (u(xᵢ) − yᵢ)² + (γ/m) Σ ‖Du(zⱼ) − dⱼ‖² + λ‖u‖² over the kernel's space.

    Parameters
    ----------
    kernel : "auto", Gaussian, Matern or PeriodicMatern
        ``"auto"`` is a Matérn kernel whose smoothness and length scales, one for each input,
        maximise the marginal likelihood. ``length_scale="auto"`` tunes a kernel of your choice.
    operator : Operator, optional
        D, in the data's own units. The default is ``Gradient()``.
    ridge : "auto" or float
        λ > 0.
    derivative_weight : "auto" or float
        γ ≥ 0. Zero ignores the derivatives, and ``numpy.inf`` fits them as closely as rounding
        allows, which is what ``"auto"`` does for a known constraint.
    solver : {"auto", "exact", "nystrom"}
        ``"auto"`` is exact up to 8,000 unknowns, and always for a periodic kernel.
    n_centers : "auto" or int
        The number M of Nyström centres. ``"auto"`` takes 2,000, and for very large data fewer,
        down to 200 for each input.
    standardize : bool
        Centre y and scale each input to unit variance, with the operator and its data to match.
        Length scales are then in standard deviations. A periodic kernel keeps its inputs.
    random_state : int, Generator or None
        Draws the sample on which large data are tuned, and the candidates for centres.
    schedule : PaperSchedule, optional
        Gives whichever of λ and γ is ``"auto"`` from n and m, in place of the data.

    Attributes
    ----------
    kernel_, ridge_, derivative_weight_, solver_
        What was used, in standardised units if ``standardize`` is set.
    n_centers_, centers_ : int and array of shape (M, p), or None
        The Nyström centres, in the data's units.

    Notes
    -----
    With N = n + m · components unknowns, the exact solver takes about 11N² bytes and at most
    N³/3 operations. Nyström's takes about 40M² bytes beside the data, and 2NM² operations.
    Work that does not fit in memory is refused before it starts.

    Examples
    --------
    >>> X = np.linspace(0, 6, 7)[:, None]
    >>> model = PIKSRegressor().fit(X, np.sin(X[:, 0]), derivatives=np.cos(X))
    >>> model.predict([[np.pi / 2]]).round(2), model.predict_operator([[np.pi]]).round(2)
    (array([1.]), array([[-1.]]))
    """

    # With scikit-learn's metadata routing, searches and pipelines pass these on without asking.
    __metadata_request__fit = {"derivatives": True, "derivative_points": True}

    kernel: Any = "auto"
    operator: Operator | None = None
    ridge: float | str = "auto"
    derivative_weight: float | str = "auto"
    solver: str = "auto"
    n_centers: int | str = "auto"
    standardize: bool = True
    random_state: Any = 0
    schedule: Any = None

    def fit(self, X: Any, y: Any, derivatives: Any = None, derivative_points: Any = None) -> Self:
        """Fit to values y (n,) at X (n, p), and to derivative data if there are any.

        ``derivatives`` (m, components) are observations of Du, with respect to the columns of X as
        this method receives them. A function of the points, or a constant, is a known constraint
        Du = v. ``derivative_points`` (m, p) are where Du is observed or imposed, by default X. A
        :class:`DerivativeData` holds both.
        """
        X, y = validation.regression_data(self, X, y)
        components = _components(self.operator, X.shape[1])
        names = getattr(self, "feature_names_in_", None)
        problem = make_problem(X, y, components, derivatives, derivative_points, names)
        ridge, weight = self._regularisation(problem, is_constraint(derivatives))
        if weight == 0:
            problem = make_problem(X, y, components, None, None)
        if len(problem.Z):
            warn_if_transformed(X, y)
        kernels = tuning.candidate_kernels(self.kernel, problem)
        solver, count = tuning.choose_solver(self.solver, self.n_centers, self.kernel, problem)
        rng, scaling = validation.make_rng(self.random_state), Scaling()
        if validation.check_flag("standardize", self.standardize):
            periodic = isinstance(self.kernel, PeriodicMatern)
            scaling = Scaling.standardising(problem, inputs=not periodic)

        problem = scaling.problem(problem)
        kernel, ridge, weight, centers = tuning.choose(kernels, problem, ridge, weight, count, rng)
        if centers is None:
            solution = solve_exact(kernel, problem, ridge, weight)
        else:
            solution = solve_nystrom(kernel, problem, ridge, weight, centers)
        if not np.isfinite(solution.coefficients).all():
            raise ValueError("the solution overflows: raise ridge, or use standardize=True")

        self.kernel_, self.ridge_, self.derivative_weight_ = kernel, ridge, weight
        self.solver_, self.n_centers_, self.centers_ = solver, None, None
        if centers is not None:
            self.n_centers_, self.centers_ = len(centers), scaling.centre + scaling.scale * centers
        self._components, self._scaling, self._solution = components, scaling, solution
        return self

    def predict(self, X: Any) -> Array:
        """The fitted function at the rows of X, of shape (q,)."""
        points = query_data(self, X)
        return like(self._evaluate(points, identity(points.shape[1]))[:, 0], X)

    def predict_operator(self, X: Any, operator: Operator | None = None) -> Array:
        """D applied to the fitted function, of shape (q, components), in the data's units.

        ``operator`` takes the place of the one that was fitted.
        """
        points = query_data(self, X)
        other = operator is not None
        components = _components(operator, points.shape[1]) if other else self._components
        return like(self._evaluate(points, components), X)

    def _evaluate(self, X: np.ndarray, components: Components) -> Array:
        with np.errstate(over="ignore"):  # the kernel is zero long before the clip
            X = np.clip(self._scaling.points(X), -FARTHEST, FARTHEST)
        self._warn_if_far(X)
        components, shift, factor = self._scaling.operator(components)
        values = self._solution.evaluate(to_device(X), components).T
        return to_device(shift) + to_device(factor) * values

    def _warn_if_far(self, X: np.ndarray) -> None:
        """Far is, in some input, over four length scales or over 1.5 times the data's range."""
        if isinstance(self.kernel_, PeriodicMatern):
            return
        points = np.vstack([group.points for group in self._solution.functionals])
        reach, span = 4 * self.kernel_.scales(X.shape[1]), 1.5 * np.ptp(points, axis=0)
        reach = np.where(span > 0, np.minimum(reach, span), reach)
        report_far(
            far_from(points, X, within(reach)),
            "queries lie far from all the training data, where the prediction fades to a constant "
            "and says little",
        )

    def _regularisation(self, problem: Problem, known: bool) -> tuple[float | None, float | None]:
        """λ and γ, with None for each that is left to the data."""
        n, m = len(problem.X), len(problem.Z)
        ridge, weight = None, math.inf if known else None
        if self.schedule is not None:
            if not callable(self.schedule):
                raise TypeError(f"schedule must be a PaperSchedule or None; got {self.schedule!r}")
            ridge, weight = self.schedule(n, m)
        if not is_auto(self.ridge):
            ridge = check_number("ridge", self.ridge, above=0)
        if isinstance(self.derivative_weight, float) and self.derivative_weight == math.inf:
            weight = math.inf
        elif not is_auto(self.derivative_weight):
            weight = check_number("derivative_weight", self.derivative_weight, at_least=0)
        return ridge, weight if m else 0.0


def _components(operator: Any, dimension: int) -> Components:
    if operator is not None and not isinstance(operator, Operator):
        raise TypeError(f"operator must be an Operator, such as Gradient(); got {operator!r}")
    return (Gradient() if operator is None else operator).components(dimension)
