"""The atlas's random models. Some are simple enough to have a reference for every measurement."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

from audit import references
from audit.script import Record
from reprolib import models
from reprolib.checks.replication import stream

T = TypeVar("T")
Values = Mapping[str, Any]
Gaps = dict[str, float]

# In a template, {u} is uniform on (0, 1), {a} and {b} are log-uniform from 1/3 to 3, and X and D
# belong to the last coordinate.
IN_CUBE = ["uniform(0, 1)", "beta({a}, {b})", "triang({u})", "truncnorm(-2, 2, 0.5, 0.25)"]
IN_CUBE += ["arcsine", "powerlaw({a})", "mixture({u}, uniform(), 1, beta(3, {b}))"]
TARGETS = ["sin({a}*pi*x1)", "{a}*tanh(x1*X) - {u}", "tanh({b}*(x1 - X**2))", "exp(-{a}*X**2)"]
TARGETS += ["min(abs(X - {u}), 3)", "{a}*(x1 > {u})", "arctan(x1) + (X > {u})"]
NOISES = ["norm(0, {u})", "bernoulli(0.3)", "gamma(0.3, scale={a})", "t(5, scale={u})"]
NOISES += ["mixture(0.9, norm(0, 0.2), 0.1, norm({a}, 1))"]
SCALES = ["1", "1", "0.2 + expit({a}*x1)", "0.5 + (X > {u})"]
KERNELS = ["auto", "auto", "gaussian({a}/2)", "matern(0.5, {a})", "matern(2.5, {a})"]
SMOOTHERS = ["gaussian", "gaussian", "laplace", "box", "epanechnikov", "(1 + t)**-9"]
OPERATORS = ["d1 - {a}*D**2", "d1 + 2*D", "d1 + sqrt({a})*D", "d1**2 - 4*D**2/9", "d1, {a}*D"]
OPERATORS += ["d1**2 + D**2 + {a}*40", "d1**2 - 3*D**2", "d1*D", "d1 + {u}", "d1**2 + {a}*D"]


class Drawn(NamedTuple):
    """``reference`` gives each measurement's gap to it, in tolerances."""

    explorer: str
    parameters: dict[str, object]
    reference: Callable[[Values, Record], Gaps] | None = None


@cache
def accepted_families() -> dict[str, str]:
    """Each family at the shapes of SciPy's own examples, moved and scaled to lie near (0, 1)."""
    found = {}
    for name, shapes in dict(distcont + distdiscrete).items():
        text = f"{name}(" + "".join(f"{shape:.4g}, " for shape in np.ravel(shapes))
        try:
            law = models.law(text + ")")
        except models.TextError:
            continue
        middle = law.quantile(0.5)
        moved = f"loc={0.5 - middle / law.spread:.3g}, scale={1 / law.spread:.3g})"
        found[name] = text + (f"loc={0.0 - middle:g})" if law.discrete else moved)
    return found


class Dealer:
    """Random parameters. ``families`` deals every family before it repeats one."""

    def __init__(self, rng: np.random.Generator, families: Iterator[str], table: Path) -> None:
        self.rng, self.families, self.table_file, self.dim = rng, families, table, 1

    def pick(self, options: Sequence[T]) -> T:
        return options[self.rng.integers(len(options))]

    def between(self, low: float, high: float) -> float:
        return float(f"{low * (high / low) ** self.rng.random():.2g}")

    def text(self, templates: Sequence[str]) -> str:
        a, b, u = self.between(1 / 3, 3), self.between(1 / 3, 3), self.between(0.2, 0.9)
        filled = self.pick(templates).format(a=a, b=b, u=u)
        return filled.replace("X", f"x{self.dim}").replace("D", f"d{self.dim}")

    def population(self, dims: Sequence[int], noisy: bool = True) -> dict[str, object]:
        self.dim = self.pick(dims)
        laws = [next(self.families) for _ in range(min(self.dim, 3))] + ["norm()"] * (self.dim - 3)
        if self.rng.random() < 0.3:
            laws[0] = f"mixture(0.7, {laws[0]}, 0.3, {next(self.families)})"
        own = {"inputs": ", ".join(laws), "target": self.text(TARGETS)}
        if self.dim > 1:
            own["correlation"] = self.pick(["0", "0.3", "0.7"])
        if noisy:
            own |= {"noise": next(self.families), "noise_scale": self.text(SCALES)}
        return {**own}

    def table(self) -> dict[str, object]:
        X = self.rng.lognormal(size=(int(self.between(60, 200)), self.pick([1, 2, 4]))) ** 0.5
        y = np.sin(2 * X[:, 0]) + X[:, -1] * self.rng.exponential(0.4, len(X))
        header = ",".join([*(f"x{j + 1}" for j in range(X.shape[1])), "y"])
        self.table_file.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(self.table_file, np.c_[X, y], "%.4f", ",", header=header, comments="")
        return {"data": self.table_file.as_posix()}

    def line(self, noise: str, *shapes: float) -> tuple[dict[str, object], references.Line]:
        """A model with one input, as text and as SciPy's objects."""
        (a, b, slope), wave = (self.between(0.7, 3) for _ in range(3)), self.between(1, 6)
        own: dict[str, object] = {"inputs": f"beta({a}, {b})", "target": f"sin({wave}*x1)"}
        own["noise"] = f"{noise}({', '.join(map(str, shapes))})"
        own |= {"noise_scale": f"0.5 + x1/{slope}", "query": self.between(0.3, 0.7)}
        laws = stats.beta(a, b), getattr(stats, noise)(*shapes)
        formulas = lambda x: np.sin(wave * x), lambda x: 0.5 + x / slope
        return own, references.Line(laws[0], formulas[0], laws[1], formulas[1])


def flow(deal: Dealer) -> Drawn:
    logistic = deal.rng.random() < 0.3
    own = deal.population([1, 1, 2, 2, 3, 5, 10], noisy=not logistic)
    own["kernel"] = deal.text(KERNELS) if deal.dim < 4 else "auto"
    own |= {"loss": "logistic" if logistic else "squared", "time": deal.between(1, 20)}
    return Drawn("fluctuations", own | {"replicates": 50})


def boosting(deal: Dealer) -> Drawn:
    deal.dim = deal.pick([1, 1, 2, 3])
    own: dict[str, object] = {"method": "boosting", "loss": deal.pick(["squared", "logistic"])}
    own["inputs"] = ", ".join(deal.text(IN_CUBE) for _ in range(deal.dim))
    own |= {"target": deal.text(TARGETS), "noise": deal.text(NOISES), "time": deal.between(1, 4)}
    own |= {"alpha": deal.between(2, 8), "depth": deal.pick([1, 2]), "replicates": 20}
    return Drawn("fluctuations", own)


def flow_on_table(deal: Dealer) -> Drawn:
    return Drawn("fluctuations", deal.table() | {"replicates": 20})


def flow_with_reference(deal: Dealer) -> Drawn:
    own, line = deal.line("gamma", deal.between(0.5, 4), 0, 0.5)
    exact = references.Flow(line, deal.between(0.2, 0.4), deal.between(2, 10), own["query"])
    own |= {"kernel": f"gaussian({exact.length_scale})", "time": exact.time, "n": 24}

    def gaps(values: Values, finding: Record) -> Gaps:
        """Brute force adds three of its own standard errors to a tolerance."""
        (mean, sd), rng, resolutions = exact.limit(), deal.rng, finding["resolutions"]
        found = {"limit_mean": values["limit_mean"] - mean, "limit_sd": values["limit_sd"] - sd}
        found = {name: abs(gap) / sd / resolutions["relative"] for name, gap in found.items()}
        curves = {  # the curve, the value that it should have, the samples, and one sample's spread
            "n_gaussian": (exact.distance, 0.025, 10_000, 0.5),
            "n_band": (exact.coverage, 0.93, 800, 0.26),
            "band_coverage": (exact.coverage, values["band_coverage"], 800, 0.26),
        }
        for name, (curve, expected, samples, spread) in curves.items():
            if values[name] is not None:
                size = 24 if name == "band_coverage" else int(values[name])
                gap = curve(rng, size, samples) - expected
                if size == 16:  # the least size that is tried, where the curve may be past its line
                    gap = max(gap if name == "n_gaussian" else -gap, 0)
                found[name] = abs(gap) / (resolutions["probability"] + 3 * spread / samples**0.5)
        if values["usable_n"] is not None:
            found["usable_n"] = found[max(["n_gaussian", "n_band"], key=values.__getitem__)]
        return found

    return Drawn("fluctuations", own, gaps)


def consistency(deal: Dealer) -> Drawn:
    own = deal.population([1, 1, 1, 2, 3]) | {"smoother": deal.pick(SMOOTHERS)}
    own |= {"epsilon": deal.between(0.1, 0.7), "n": int(deal.between(50, 1000)), "replicates": 100}
    return Drawn("consistency", own | {"query": deal.between(0.3, 0.8)})


def consistency_on_table(deal: Dealer) -> Drawn:
    return Drawn("consistency", deal.table() | {"n": int(deal.between(50, 500)), "replicates": 100})


def consistency_with_reference(deal: Dealer) -> Drawn:
    own, line = deal.line("norm", 0, deal.between(0.2, 1))
    epsilon, n, error = deal.between(0.1, 0.6), int(deal.between(30, 500)), deal.between(0.03, 0.1)

    def gaps(values: Values, finding: Record) -> Gaps:
        last = int(max(n, values["n_for_mse"] or 0, values["n_for_integrated_mse"] or 0))
        curves, found = references.embedding_errors(line, own["query"], epsilon, last), {}
        for name, curve in zip(("mse", "integrated_mse"), curves, strict=True):
            if values[name] is not None:
                found[name] = values[name] / curve[n - 1]
            if size := int(values[f"n_for_{name}"] or 0):
                found[f"n_for_{name}"] = error / np.clip(error, curve[size - 1], curve[size - 2])
        return {name: abs(ratio - 1) / finding["resolution"] for name, ratio in found.items()}

    own |= {"epsilon": epsilon, "n": n, "error": error, "replicates": 100}
    return Drawn("consistency", own, gaps)


def gamma_max(deal: Dealer) -> Drawn:
    templates = [*IN_CUBE, "beta({a}, {b}, 0.1, 0.6)", "bernoulli({u})", "geom({u})"]
    laws = [deal.text(templates), *(next(deal.families) for _ in range(deal.pick([0, 1, 2])))]
    own = {"inputs": ", ".join(laws), "dim": len(laws), "alpha": deal.between(1, 8)}
    return Drawn("gamma_max", own | {"depth": deal.pick([1, 2, 3]), "replicates": 50_000})


def gamma_max_with_reference(deal: Dealer) -> Drawn:
    shapes = [(deal.between(0.3, 3), deal.between(0.3, 3)) for _ in range(deal.pick([1, 2]))]
    alpha, depth = deal.between(1, 8), deal.pick([1, 2, 3])
    exact = references.gamma_max([*np.ravel(shapes)], alpha, depth)

    def gaps(values: Values, finding: Record) -> Gaps:
        return {"gamma_max": abs(values["gamma_max"] / exact - 1) / finding["resolution"]}

    own = {"inputs": ", ".join(f"beta{pair}" for pair in shapes), "dim": len(shapes)}
    return Drawn("gamma_max", own | {"alpha": alpha, "depth": depth, "replicates": 50_000}, gaps)


def saturation(deal: Dealer) -> Drawn:
    deal.dim = deal.pick([1, 2, 2, 3])
    own = {"operator": deal.text(OPERATORS), "dim": deal.dim, "n": int(deal.between(100, 1e6))}
    own["smoothness"] = round(deal.dim / 2 + deal.rng.uniform(1.9, 4), 1)
    own |= {"noise": deal.between(0.01, 1), "derivative_noise": deal.between(0.01, 10)}
    return Drawn("saturation", own | {"replicates": 100})


# How many of each kind there are among 152 models. The cheap kinds come most often.
KINDS = {
    flow: 26,
    boosting: 6,
    flow_on_table: 2,
    flow_with_reference: 8,
    consistency: 14,
    consistency_on_table: 2,
    consistency_with_reference: 8,
    gamma_max: 44,
    gamma_max_with_reference: 30,
    saturation: 12,
}


def draw_models(seed: int, count: int, folder: Path) -> Iterator[Drawn]:
    """The first ``count`` models of this seed. Their tables are written to ``folder``."""
    rng = stream(seed, "atlas")
    families = cycle(map(str, rng.permutation(list(accepted_families().values()))))
    kinds = cycle(rng.permutation([kind for kind, times in KINDS.items() for _ in range(times)]))
    for index in range(count):
        deal = Dealer(stream(seed, "model", index), families, folder / f"{index}.csv")
        model = next(kinds)(deal)
        model.parameters["seed"] = int(deal.rng.integers(10**6))
        yield model
