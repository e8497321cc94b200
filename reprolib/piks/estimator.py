"""Physics-informed kernel regression as a scikit-learn estimator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from reprolib._core import validation
from reprolib._core.backend import Array, backend_for, like, to_device
from reprolib._core.inputs import far_from, report_far
from reprolib._core.mixins import HostScoreMixin
from reprolib._core.sample import Sample
from reprolib._core.stored import Stored
from reprolib._core.validation import check_flag, check_number, is_auto, query_data
from reprolib.kernels import AnyKernel, PeriodicMatern
from reprolib.operators import Components, Gradient, Operator, identity, order
from reprolib.piks import observations as given
from reprolib.piks import tuning
from reprolib.piks.consistency import probe_equations, require_agreement, warn_if_unsolved
from reprolib.piks.criterion import View
from reprolib.piks.derivatives import require_smoothness
from reprolib.piks.observations import DerivativeData, Observations, Values
from reprolib.piks.posterior import Posterior
from reprolib.piks.problem import TUNED, Functionals, Group, Problem, values_at
from reprolib.piks.schedule import PaperSchedule
from reprolib.piks.units import UNCHANGED, Scaling, standard_inputs


@dataclass(eq=False, repr=False)
class PIKSRegressor(Stored, HostScoreMixin, RegressorMixin, BaseEstimator):
    """Kernel regression on values of u and on values of Du, for a linear differential operator D.

    It minimises (1/n) Σ (u(xᵢ) − yᵢ)² + (γ/m) Σ ‖Du(zⱼ) − dⱼ‖² + λ‖u‖² over the kernel's space.
    Each further group of :class:`~reprolib.piks.Observations` adds a term like the second.

    Parameters
    ----------
    kernel : "auto", Gaussian, Matern or PeriodicMatern
        ``"auto"`` is a Matérn kernel whose smoothness and length scales, one for each input, make
        the measurements likeliest. ``length_scale="auto"`` tunes a kernel of your choice.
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
        then in standard deviations, less any wild values. A periodic kernel keeps its inputs. With
        values alone, the ``"auto"`` kernel may take the logarithm of skewed inputs and, if there
        is no ``operator``, may let u jump along an input.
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

    kernel: AnyKernel | str = "auto"
    operator: Operator | None = None
    ridge: float | str = "auto"
    derivative_weight: float | str = "auto"
    solver: str = "auto"
    n_centers: int | str = "auto"
    standardize: bool = True
    random_state: int | np.random.Generator | None = 0
    schedule: PaperSchedule | None = None

    @validation.all_or_nothing
    def fit(
        self,
        X: ArrayLike | None,
        y: ArrayLike | None,
        derivatives: Values | DerivativeData | None = None,
        derivative_points: ArrayLike | None = None,
        observations: Observations | Sequence[Observations] | None = None,
    ) -> Self:
        """Fit to values y (n,) at X (n, p), and to any derivative data and other observations.

        ``derivatives`` (m, components) are observations of Du, with respect to the columns of X as
        this method receives them. A function of the points, or a constant, is a known constraint
        Du = v. ``derivative_points`` (m, p) are where Du is observed or imposed, by default X. A
        :class:`DerivativeData` holds both. Measured derivatives that contradict y are refused.

        ``observations`` is a list of :class:`~reprolib.piks.Observations`, each with its own
        operator. With those, X and y may both be None.
        """
        named = given.listed(observations)
        names, problem = self._problem(X, y, derivatives, derivative_points, named)
        size, p = problem.unknowns, problem.groups[0].points.shape[1]
        rank = self.kernel.rank(p) if isinstance(self.kernel, PeriodicMatern) else size
        with backend_for(size * rank):
            self._solve(names, problem)
        tuned = self._posterior
        weights = dict(zip(names, tuned.problem.weights.tolist(), strict=True))
        self.kernel_, self.ridge_ = tuned.kernel, tuned.problem.ridge
        self.derivative_weight_ = weights.get("derivatives", 0.0)
        self.observation_weights_ = tuple(weights.get(name, 0.0) for name in named)
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, ...]:
        """The fitted function at the rows of X, of shape (q,).

        ``return_std`` adds the standard deviation of its error in u, without a new reading's noise.
        """
        points = query_data(self, X)
        found = self._evaluate(points, identity(points.shape[1]), return_std)
        results = tuple(like(each[:, 0], X) for each in found)
        return results if return_std else results[0]

    def predict_operator(
        self, X: ArrayLike, operator: Operator | None = None, return_std: bool = False
    ) -> Array | tuple[Array, ...]:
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

        It is that of the Gaussian process at the likeliest amplitude. A group without noise counts
        as known. Maximise it over refits to find an unknown coefficient of an operator.
        """
        check_is_fitted(self)
        with backend_for(len(self._solution.coefficients) ** 2):
            return _kept(self._for_likelihood).log_likelihood() - self._log_unit

    def _evaluate(self, X: np.ndarray, components: Components, with_std: object) -> list[Array]:
        """The mean (q, components), and the standard deviation too if it is wanted."""
        with_std, inputs = check_flag("return_std", with_std), self._scaling.inputs
        inputs.warn_if_moved(X)
        held = Functionals.of(inputs.in_own_units()(X), components)
        query, shift, factor = self._scaling.functionals(held)
        self._warn_if_far(query.points)
        size = len(self._solution.coefficients)  # a deviation needs the factors, where they are
        with backend_for(size * max(query.size, size * with_std)):
            query, shift, factor = query.on_device(), to_device(shift), to_device(factor)
            mean = shift + factor * self._solution.evaluate(query).T
            return [mean, factor * _kept(self._posterior).std(query).T] if with_std else [mean]

    def _warn_if_far(self, X: np.ndarray) -> None:
        """Far is, in some input, over four length scales or over 1.5 times the data's range."""
        if isinstance(self.kernel_, PeriodicMatern):
            return
        points = np.vstack([group.points for group in self._solution.functionals])
        reach, span = 4 * self.kernel_.scales(X.shape[1]), 1.5 * np.ptp(points, axis=0)
        reach = np.where(span > 0, np.minimum(reach, span), reach)
        report_far(
            far_from(points, X, lambda P, Q: cdist(P / reach, Q / reach, "chebyshev") <= 1),
            "queries lie far from all the training data, where the prediction fades to a constant "
            "and says little",
        )

    def _problem(
        self,
        X: ArrayLike | None,
        y: ArrayLike | None,
        derivatives: object,
        points: object,
        named: dict[str, Observations],
    ) -> tuple[list[str], Problem]:
        """The valid groups that have any weight, and the names that messages give them."""
        X, y = self._values(X, y, named)
        columns, p = getattr(self, "feature_names_in_", None), X.shape[1]
        unused = derivatives is None and self.operator is None  # a wide gradient is costly
        self._components = () if unused else _components(self.operator, p)
        groups = {"y": Group(values_at(X), y[:, None])}
        slopes = given.derivative_group(X, self._components, derivatives, points, columns)
        ridge, weight = self._regularisation(len(X), slopes)
        if slopes is not None:
            groups["derivatives"] = slopes._replace(weight=weight)
        for name, each in named.items():
            with given.naming(name):
                components = given.operator_components(each.operator, p)
                group = given.make_group(X, components, each.points, each.values, columns)
                weight = given.check_weight("weight", each.weight, group.weight)
            groups[name] = group._replace(weight=weight, known=group.known or weight == math.inf)
        groups = {name: g for name, g in groups.items() if len(g.points) and g.weight != 0}
        if not groups:
            raise ValueError("there are no data: X is empty, and every weight is zero")
        for name, group in groups.items():
            with given.naming(name):
                require_smoothness(self.kernel, group.functionals.components)
        return list(groups), Problem(list(groups.values()), ridge)

    def _values(
        self, X: ArrayLike | None, y: ArrayLike | None, named: dict[str, Observations]
    ) -> tuple[Array, Array]:
        """Valid X and y. Without any, the first group's points give the columns."""
        if not named or any(each is not None and np.shape(each)[:1] != (0,) for each in (X, y)):
            sample = Sample.read(self, X, y)
            return sample.X, sample.y
        name, first = next(iter(named.items()))
        with given.naming(name):
            points = validation.finite_array("points", first.points)
        sample = Sample.read(self, first.points, points[:, 0])
        return sample.X[:0], sample.y[:0]

    def _regularisation(self, n: int, slopes: Group | None) -> tuple[float, float]:
        """λ and the derivatives' γ: as given, or else by the schedule, or else left to the data."""
        ridge, weight = TUNED, slopes.weight if slopes else TUNED
        if self.schedule is not None:
            if not callable(self.schedule):
                raise TypeError(f"schedule must be a PaperSchedule or None; got {self.schedule!r}")
            if not n:
                raise ValueError("schedule needs the number of values, and X is empty")
            ridge, weight = self.schedule(n, len(slopes.points) if slopes else 0)
        if not is_auto(self.ridge):
            ridge = check_number("ridge", self.ridge, above=0)
        return ridge, given.check_weight("derivative_weight", self.derivative_weight, weight)

    def _units(self, problem: Problem) -> list[tuning.Units]:
        """The units to choose from. A tuned kernel ignores constant columns in any units."""
        standard, periodic = standard_inputs(problem), isinstance(self.kernel, PeriodicMatern)
        if not check_flag("standardize", self.standardize):
            held = replace(UNCHANGED, constants=standard.constants)
            scaling = Scaling(held if is_auto(self.kernel) else UNCHANGED)
            return [(scaling, np.asarray(standard.scale), None, [])]
        scaling = Scaling.standardising(problem, UNCHANGED if periodic else standard)
        (first, *others), p = problem.groups, problem.points().shape[1]
        if is_auto(self.kernel) and not others and first.functionals.components == identity(p):
            return list(tuning.bent_units(scaling, first, with_steps=self.operator is None))
        return [(scaling, np.divide(standard.scale, scaling.inputs.scale), None, [])]

    def _solve(self, names: list[str], problem: Problem) -> None:
        """Standardise, tune and solve, and check that the groups agree."""
        kernels = tuning.candidate_kernels(self.kernel, problem)
        count = tuning.count_centers(self.solver, self.n_centers, self.kernel, problem)
        rng, units = validation.make_rng(self.random_state), self._units(problem)
        probes = probe_equations(problem, units[0][1] * units[0][0].inputs.scale)
        views = [
            View(
                problem.over(map(each.group, problem.groups)),
                {i: each.group(g) for i, g in probes.items()},
                spread,
                guess,
                outliers,
                len(each.steps),
            )
            for each, spread, guess, outliers in units
        ]
        chosen, tuned = tuning.search(kernels, views, rng)
        self._scaling, (scaled, probes, spread, *_) = units[chosen][0], views[chosen]
        if names[:2] == ["y", "derivatives"] and (self.standardize or tuned.repeats):
            require_agreement(scaled.groups[0], scaled.groups[1], spread, rng)
        self.solver_, self.n_centers_, self.centers_ = "exact", None, None
        if count:
            rows = tuning.choose_centers(tuned, count, rng)
            self.solver_, self.n_centers_ = "nystrom", len(rows)
            self.centers_ = problem.points()[rows]
            tuned = tuning.with_centers(tuned, scaled, scaled.points()[rows], rng)
        self._posterior, self._solution = tuned, tuned.mean()
        if not np.isfinite(self._solution.coefficients).all():
            raise ValueError("the solution overflows: raise ridge, or use standardize=True")
        self._for_likelihood = tuned.with_exact_groups_known()
        pairs = zip(problem.groups, self._for_likelihood.problem.groups, strict=True)
        self._log_unit = sum(self._scaling.log_unit(g) for g, found in pairs if not found.known)
        for number, probe in probes.items():
            if scaled.groups[number].weight == math.inf and order(probe.functionals.components):
                warn_if_unsolved(names[number], tuned, self._solution, number, probe)


def _components(operator: object, dimension: int) -> Components:
    return given.operator_components(Gradient() if operator is None else operator, dimension)


def _kept(posterior: Posterior | None) -> Posterior:
    if posterior is None:
        raise ValueError("this model was saved by a release that kept no data: fit it again")
    return posterior
