"""Physics-informed kernel regression as a scikit-learn estimator."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from reprolib._core import validation
from reprolib._core.backend import Array, like, to_device
from reprolib._core.callers import HostScoreMixin
from reprolib._core.extrapolation import far_from, report_far, within
from reprolib._core.validation import check_number, is_auto, query_data
from reprolib.kernels import PeriodicMatern
from reprolib.operators import Components, Gradient, Operator, identity
from reprolib.piks import observations as inputs
from reprolib.piks import tuning
from reprolib.piks.equations import equations, probe, warn_if_unsolved
from reprolib.piks.gram import Functionals
from reprolib.piks.posterior import Posterior
from reprolib.piks.problem import Group, Problem
from reprolib.piks.terms import require_smoothness
from reprolib.piks.units import Scaling, column_scales


@dataclass(eq=False, repr=False)
class PIKSRegressor(HostScoreMixin, RegressorMixin, BaseEstimator):
    """Kernel regression on values of u and on values of Du, for a linear differential operator D.

    It minimises (1/n) Σ (u(xᵢ) − yᵢ)² + (γ/m) Σ ‖Du(zⱼ) − dⱼ‖² + λ‖u‖² over the kernel's space.
    Each further group of :class:`~reprolib.piks.Observations` adds a term like the second.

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
        Centre y and scale each input, with the operators and their data to match. Length scales are
        then in standard deviations, less any wild values. A periodic kernel keeps its inputs.
    random_state : int, Generator or None
        Draws the sample on which large data are tuned, and the candidates for centres.
    schedule : PaperSchedule, optional
        Gives whichever of λ and γ is ``"auto"`` from n and m, in place of the data.

    Attributes
    ----------
    kernel_, ridge_, derivative_weight_, solver_
        What was used, in standardised units if ``standardize`` is set.
    observation_weights_ : tuple of float
        The weight of each group in ``observations``, likewise.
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
    __metadata_request__fit = dict.fromkeys(
        ["derivatives", "derivative_points", "observations"], True
    )
    # What a model from an earlier release lacks.
    observation_weights_, _columns, _posterior = tuple[float, ...](), None, None

    kernel: Any = "auto"
    operator: Operator | None = None
    ridge: float | str = "auto"
    derivative_weight: float | str = "auto"
    solver: str = "auto"
    n_centers: int | str = "auto"
    standardize: bool = True
    random_state: Any = 0
    schedule: Any = None

    @validation.all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        derivatives: Any = None,
        derivative_points: Any = None,
        observations: Any = None,
    ) -> Self:
        """Fit to values y (n,) at X (n, p), and to any derivative data and other observations.

        ``derivatives`` (m, components) are observations of Du, with respect to the columns of X as
        this method receives them. A function of the points, or a constant, is a known constraint
        Du = v. ``derivative_points`` (m, p) are where Du is observed or imposed, by default X. A
        :class:`DerivativeData` holds both.

        ``observations`` is a list of :class:`~reprolib.piks.Observations`, each with its own
        operator. With those, X and y may both be None.
        """
        named = inputs.listed(observations)
        X, y = self._values(X, y, named)
        ridge, groups, weights = self._groups(X, y, derivatives, derivative_points, named)
        problem = Problem.of(groups.values())
        if len(X) and len(groups) > 1:
            inputs.warn_if_transformed(X, y)
        kernels = tuning.candidate_kernels(self.kernel, problem)
        solver, count = tuning.choose_solver(self.solver, self.n_centers, self.kernel, problem)
        rng, columns, scaling = (
            validation.make_rng(self.random_state),
            column_scales(problem),
            Scaling(),
        )
        rescaled = validation.check_flag("standardize", self.standardize)
        if rescaled:
            rescaled = not isinstance(self.kernel, PeriodicMatern)
            scaling = Scaling.standardising(problem, inputs=columns if rescaled else None)

        exact = [number for number, weight in enumerate(weights) if weight == math.inf]
        scaled, spread = scaling.problem(problem, exact), columns.scale / scaling.scale
        probes = {}
        for number in equations(problem, weights):
            if group := probe(problem.groups[number], problem.points(), columns.scale):
                probes[number] = scaling.problem(Problem.of([group]), [0]).groups[0]
        settings = tuning.Settings(kernels, ridge, weights, spread, probes)
        posteriors = tuning.choose(scaled, settings, count, rng)
        posterior, self._for_likelihood = posteriors[0], posteriors[-1]
        kernel, centers, solution = posterior.kernel, posterior.centers, posterior.mean()
        if not np.isfinite(solution.coefficients).all():
            raise ValueError("the solution overflows: raise ridge, or use standardize=True")

        for number in probes.keys() & exact:
            warn_if_unsolved(list(groups)[number], posterior, solution, number, probes[number])

        used = dict(zip(groups, posterior.weights, strict=True))
        self.kernel_, self.ridge_, self.solver_ = kernel, posterior.ridge, solver
        self.derivative_weight_ = used.get("derivatives", 0.0)
        self.observation_weights_ = tuple(used.get(name, 0.0) for name in named)
        self.n_centers_, self.centers_ = None, None
        if centers is not None:
            self.n_centers_, self.centers_ = len(centers), scaling.centre + scaling.scale * centers
        self._scaling, self._solution, self._posterior = scaling, solution, posterior
        self._columns = columns if rescaled or is_auto(self.kernel) else None
        self._log_unit = scaling.log_unit(problem, exact)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The fitted function at the rows of X, of shape (q,).

        ``return_std`` adds the Gaussian process's standard deviation of u, without the noise.
        """
        points = query_data(self, X)
        found = self._evaluate(points, identity(points.shape[1]), return_std)
        results = tuple(like(each[:, 0], X) for each in found)
        return results if return_std else results[0]

    def predict_operator(
        self, X: Any, operator: Operator | None = None, return_std: bool = False
    ) -> Any:
        """D applied to the fitted function, of shape (q, components), in the data's units.

        ``operator`` takes the place of the one that was fitted, and ``return_std`` is as in
        :meth:`predict`.
        """
        points = query_data(self, X)
        components = self._components if operator is None else ()
        components = components or _components(operator, points.shape[1])
        results = tuple(like(each, X) for each in self._evaluate(points, components, return_std))
        return results if return_std else results[0]

    def log_marginal_likelihood(self) -> float:
        """The log density of the measurements, in their own units, given the known equations.

        It is that of the Gaussian process at the likeliest amplitude, tuned to hold the equations
        between their points. Maximise it over refits to find an unknown coefficient of an operator.
        """
        check_is_fitted(self)
        self._fitted_posterior()
        return self._for_likelihood.log_likelihood() - self._log_unit

    def _fitted_posterior(self) -> Posterior:
        if self._posterior is None:
            raise ValueError("this model was saved by a release that kept no data: fit it again")
        return self._posterior

    def _evaluate(self, X: np.ndarray, components: Components, with_std: Any) -> list[Array]:
        """The mean (q, components), and the standard deviation too if it is wanted."""
        with_std = validation.check_flag("return_std", with_std)
        X = X if self._columns is None else self._columns.hold_constants(X)
        query, shift, factor = self._scaling.functionals(Functionals.of(X, components))
        self._warn_if_far(query.points)
        query, shift, factor = query.on_device(), to_device(shift), to_device(factor)
        values = query.mix(self._solution.evaluate(query.points, query.components).ravel())
        mean = shift + factor * values.reshape(query.width, -1).T
        return [mean, factor * self._fitted_posterior().std(query).T] if with_std else [mean]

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

    def _values(self, X: Any, y: Any, named: dict[str, Any]) -> tuple[np.ndarray, ...]:
        """Valid X and y. Without any, the first group's points give the columns."""
        if not named or any(each is not None and np.shape(each)[:1] != (0,) for each in (X, y)):
            return validation.regression_data(self, X, y)
        name, first = next(iter(named.items()))
        with inputs.naming(name):
            points = validation.finite_array("points", first.points)
        X, y = validation.regression_data(self, first.points, points[:, 0])
        return X[:0], y[:0]

    def _groups(
        self, X: np.ndarray, y: np.ndarray, derivatives: Any, points: Any, named: dict[str, Any]
    ) -> tuple[float | None, dict[str, Group], list[float | None]]:
        """λ, the groups that count, and their weights. None leaves a number to the data."""
        names, p = getattr(self, "feature_names_in_", None), X.shape[1]
        points, derivatives = inputs.unwrapped(derivatives, points)
        groups = {"y": Group(Functionals(X, identity(p)), y[:, None])}
        unused = derivatives is None and self.operator is None  # a wide gradient is costly
        self._components = () if unused else _components(self.operator, p)
        if derivatives is not None:
            groups["derivatives"] = inputs.make_group(
                X, self._components, points, derivatives, names, paper=True
            )
        ridge, weight = self._regularisation(len(X), groups.get("derivatives"), derivatives)
        weights = {"y": 1.0, "derivatives": weight}
        for name, each in named.items():
            with inputs.naming(name):
                components = inputs.operator_components(each.operator, p)
                groups[name] = inputs.make_group(X, components, each.points, each.values, names)
                default = math.inf if inputs.is_constraint(each.values) else None
                weights[name] = inputs.check_weight("weight", each.weight, default)
                if weights[name] == math.inf:
                    groups[name] = groups[name]._replace(known=True)
        groups = {name: g for name, g in groups.items() if len(g.points) and weights[name] != 0}
        if not groups:
            raise ValueError("there are no data: X is empty, and every weight is zero")
        for name, group in groups.items():
            with inputs.naming(name):
                require_smoothness(self.kernel, group.functionals.components)
        return ridge, groups, [weights[name] for name in groups]

    def _regularisation(
        self, n: int, group: Group | None, values: Any
    ) -> tuple[float | None, float | None]:
        """λ and the derivatives' γ, with None for each that is left to the data."""
        ridge, weight = None, math.inf if inputs.is_constraint(values) else None
        if self.schedule is not None:
            if not callable(self.schedule):
                raise TypeError(f"schedule must be a PaperSchedule or None; got {self.schedule!r}")
            if not n:
                raise ValueError("schedule needs the number of values, and X is empty")
            ridge, weight = self.schedule(n, len(group.points) if group else 0)
        if not is_auto(self.ridge):
            ridge = check_number("ridge", self.ridge, above=0)
        return ridge, inputs.check_weight("derivative_weight", self.derivative_weight, weight)


def _components(operator: Any, dimension: int) -> Components:
    return inputs.operator_components(Gradient() if operator is None else operator, dimension)
