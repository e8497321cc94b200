"""Physics-informed kernel regression as a scikit-learn estimator."""

import math
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, RegressorMixin, clone

from reprolib.backend import Array, like, to_device
from reprolib.callers import HostScoreMixin, warn_of_extrapolation
from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.memory import require_memory
from reprolib.operators import Components, Gradient, Operator, identity, order
from reprolib.piks.inputs import is_constraint, make_problem, warn_if_transformed
from reprolib.piks.scaling import Scaling
from reprolib.piks.solvers import (
    Problem,
    require_exact_memory,
    solve_exact,
    solve_nystrom,
)
from reprolib.piks.terms import require_smoothness
from reprolib.piks.tuning import allow_for_centers, choose_centers, tune
from reprolib.validation import (
    check_choice,
    check_count,
    check_flag,
    check_number,
    is_auto,
    make_rng,
    query_data,
    regression_data,
)

EXACT_LIMIT = 8000  # unknowns; beyond it, solver="auto" is Nyström's
FARTHEST = 1e150  # of a query's coordinates, whose squares must stay finite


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

    def __init__(
        self,
        kernel: Any = "auto",
        operator: Operator | None = None,
        ridge: float | str = "auto",
        derivative_weight: float | str = "auto",
        solver: str = "auto",
        n_centers: int | str = "auto",
        standardize: bool = True,
        random_state: Any = 0,
        schedule: Any = None,
    ) -> None:
        self.kernel = kernel
        self.operator = operator
        self.ridge = ridge
        self.derivative_weight = derivative_weight
        self.solver = solver
        self.n_centers = n_centers
        self.standardize = standardize
        self.random_state = random_state
        self.schedule = schedule

    def fit(self, X: Any, y: Any, derivatives: Any = None, derivative_points: Any = None) -> Self:
        """Fit to values, and to derivative data if there are any.

        Parameters
        ----------
        X : array of shape (n, p)
        y : array of shape (n,)
        derivatives : array of shape (m, components), callable, float or DerivativeData, optional
            Observations of Du, with respect to the columns of X as this method receives them.
            A function of the (m, p) points, or a constant, is a known constraint Du = v.
        derivative_points : array of shape (m, p), optional
            Where Du is observed or imposed. The default is X.
        """
        X, y = regression_data(self, X, y)
        components = _components(self.operator, X.shape[1])
        names = getattr(self, "feature_names_in_", None)
        problem = make_problem(X, y, components, derivatives, derivative_points, names)
        ridge, weight = self._regularisation(problem, is_constraint(derivatives))
        if weight == 0:
            problem = make_problem(X, y, components, None, None)
        if len(problem.Z):
            warn_if_transformed(X, y)
        kernels, rng = self._kernels(problem), make_rng(self.random_state)
        solver, count = self._solver(problem)

        scaling = Scaling()
        if check_flag("standardize", self.standardize):
            periodic = isinstance(self.kernel, PeriodicMatern)
            scaling = Scaling.standardising(problem, inputs=not periodic)
        problem = scaling.problem(problem)
        kernel, free = kernels[0], (ridge is None, weight in (None, math.inf))
        open_scales = is_auto(getattr(kernel, "length_scale", None))
        if ridge is None or weight is None or weight == math.inf or open_scales:
            kernel, ridge, weight = tune(kernels, problem, ridge, weight, rng)

        if solver == "exact":
            solution = solve_exact(kernel, problem, ridge, weight)
        else:
            centers = choose_centers(kernel, problem, count, rng)
            if any(free):
                ridge, weight = allow_for_centers(
                    kernel, problem, ridge, weight, centers, free, rng
                )
            solution = solve_nystrom(kernel, problem, ridge, weight, centers)
        if not np.isfinite(solution.coefficients).all():
            raise ValueError("the solution overflows: raise ridge, or use standardize=True")

        self.kernel_, self.ridge_, self.derivative_weight_ = kernel, ridge, weight
        self.solver_, self.n_centers_, self.centers_ = solver, None, None
        if solver == "nystrom":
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
        if far := _count_far(points / reach, X / reach):
            warn_of_extrapolation(
                f"{far} of {len(X)} queries lie far from all the training data, where the "
                "prediction fades to a constant and says little"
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

    def _kernels(self, problem: Problem) -> list[Any]:
        """The kernels to choose from."""
        if is_auto(self.kernel):
            needed = order(problem.components)
            if needed > 4:
                return [Gaussian("auto")]
            return [Matern(nu, "auto") for nu in (2.5, 4.5) if nu > needed]
        if not isinstance(self.kernel, Gaussian | Matern | PeriodicMatern):
            raise TypeError(
                f"kernel must be 'auto', a Gaussian, Matern or PeriodicMatern; got {self.kernel!r}"
            )
        if len(problem.Z):
            require_smoothness(self.kernel, problem.components)
        return [clone(self.kernel)]

    def _solver(self, problem: Problem) -> tuple[str, int]:
        """The solver and the number of centres. Refuses what is too large before any tuning."""
        solver = check_choice("solver", self.solver, ("auto", "exact", "nystrom"))
        size, points = problem.unknowns, len(problem.X) + len(problem.Z)
        if is_auto(self.n_centers):  # as many as about 10¹¹ operations pay for
            count = min(2000, max(200 * problem.X.shape[1], int(math.sqrt(6e10 / size))), points)
        else:
            count = min(check_count("n_centers", self.n_centers), points)
        if isinstance(self.kernel, PeriodicMatern):
            if solver == "nystrom":
                raise ValueError(
                    "solver='nystrom' is not for a periodic kernel, whose exact solver already "
                    "streams through the data: use solver='exact', and the kernel's cutoff"
                )
            require_exact_memory(size, self.kernel.rank(problem.X.shape[1]))
            return "exact", count
        if solver != "nystrom" and (solver == "exact" or size <= EXACT_LIMIT):
            try:
                require_exact_memory(size)
                return "exact", count
            except ValueError:
                if solver == "exact":
                    raise
        require_memory(5 * count**2, f"Nyström's solver with {count:,} centres", "lower n_centers")
        return "nystrom", count


def _components(operator: Any, dimension: int) -> Components:
    if operator is not None and not isinstance(operator, Operator):
        raise TypeError(f"operator must be an Operator, such as Gradient(); got {operator!r}")
    return (Gradient() if operator is None else operator).components(dimension)


def _count_far(points: np.ndarray, queries: np.ndarray) -> int:
    """How many queries differ from every point by more than 1 in some input."""
    for point in points[:: max(1, len(points) // 8)]:  # a few points settle most queries
        queries = queries[(np.abs(queries - point) > 1).any(axis=1)]
    if not len(queries):
        return 0
    distance, _ = KDTree(points).query(queries, p=np.inf, distance_upper_bound=1 + 1e-9)
    return int(np.isinf(distance).sum())
