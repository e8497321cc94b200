"""The atlas: put random models to the four explorers, and count their verdicts.

Usage: python -m audit.models [--seed N] [--count N] [EXPLORER ...]

The runs are kept under _build/audit. The exit status is 1 if a verdict failed or a notebook raised.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import joblib
import numpy as np

from audit import script
from audit.common import publish
from reprolib._core import paths
from reprolib._core.files import write_atomically
from reprolib.checks import plots
from reprolib.checks.display import markdown_table
from reprolib.checks.replication import stream
from reprolib.suite import audits
from reprolib.suite.audits import undecided

T = TypeVar("T")
SEED = 9001  # of the run that the book reports
VERDICTS = ("confirmed", "not-applicable", "inconclusive", "failed")
# In a template, {u} is uniform on (0, 1), and {a} and {b} are log-uniform from 1/3 to 3.
IN_CUBE = ["uniform(0, 1)", "beta({a}, {b})", "triang({u})", "truncnorm(-2, 2, 0.5, 0.25)"]
IN_CUBE += ["arcsine", "powerlaw({a})"]
OTHER_INPUTS = ["norm(0, {a})", "t(3)", "expon(scale={a})", "lognorm({u})", "poisson({a})"]
TARGETS = {
    "smooth": ["sin({a}*pi*x1)", "{a}*x1*X - {u}", "tanh({b}*(x1 - X**2))", "exp(-{a}*X**2)"],
    "rough": ["abs(X - {u})", "{a}*(x1 > {u})", "sqrt(abs(x1 - {u})) + X", "floor(3*x1) - X"],
}
NOISES = {
    "light": ["norm(0, {u})", "uniform(0, {a})", "laplace(0, {u})", "bernoulli(0.3)"],
    "skewed": ["expon(scale={u})", "lognorm(1, scale={u})", "gamma(0.3, scale={a})"],
    "heavy": ["t(3, scale={u})", "t(5, scale={u})", "pareto(3)", "cauchy(scale={u})"],
}
KERNELS = ["auto", "gaussian({a}/3)", "matern(0.5, {a})", "matern(2.5, {a}/2)"]
OPERATORS = ["d1 - {a}*D**2", "d1 + 2*D", "d1 + sqrt({a})*D", "d1**2 - 4*D**2/9", "d1, {a}*D"]
OPERATORS += ["d1**2 + D**2 + {a}*40", "d1**2 - 3*D**2", "d1*D", "d1 + {u}", "d1**2 + {a}*D"]


def model(explorer: str, rng: np.random.Generator) -> tuple[dict[str, object], dict[str, str]]:
    """Random parameters, and the kinds of target and noise among them."""
    dim = int(rng.integers(1, 5 if explorer == "saturation" else 4))

    def pick(options: Sequence[T]) -> T:
        return options[rng.integers(len(options))]

    def between(low: float, high: float) -> float:
        return float(f"{low * (high / low) ** rng.random():.2g}")

    def text(templates: Sequence[str]) -> str:
        numbers = {
            "u": round(rng.uniform(0.1, 0.9), 2),
            "a": between(1 / 3, 3),
            "b": between(1 / 3, 3),
        }
        return pick(templates).format(**numbers).replace("X", f"x{dim}").replace("D", f"d{dim}")

    kinds = {"target": pick(list(TARGETS)), "noise": pick(list(NOISES))}
    data = {"target": text(TARGETS[kinds["target"]]), "noise": text(NOISES[kinds["noise"]])}
    own: dict[str, object]
    if explorer == "gamma_max":
        laws = [*IN_CUBE, "beta({a}, {b}, 0.1, 0.6)", "bernoulli({u})", "loguniform({u}/10, 1)"]
        own = {"inputs": text(laws), "alpha": between(0.7, 8), "depth": pick(range(1, 7))}
    elif explorer == "saturation":
        own = {"operator": text(OPERATORS), "smoothness": round(dim / 2 + rng.uniform(1.7, 4), 1)}
        own |= {"noise": between(0.01, 1), "derivative_noise": between(0.01, 10)}
        own["n"] = int(between(100, 1e6))
    elif explorer == "consistency":
        smoothers = ["gaussian", "laplace", "box", "epanechnikov", "(1 + t)**-6", "1/(1 + t)"]
        own = data | {"inputs": text(IN_CUBE + OTHER_INPUTS), "smoother": pick(smoothers)}
        own |= {
            "epsilon": between(0.05, 0.8),
            "n": int(between(100, 1e5)),
            "query": between(0.1, 1),
        }
    else:
        own = {"method": pick(["flow", "boosting"]), "loss": pick(["squared"] * 2 + ["logistic"])}
        own |= data | {"time": between(1, 10), "n": 100}
        if own["method"] == "flow":
            own |= {"inputs": text(IN_CUBE + OTHER_INPUTS), "kernel": text(KERNELS)}
        else:
            own |= {"inputs": text(IN_CUBE), "alpha": between(1.2, 8), "depth": pick([1, 2, 3])}
        if own["loss"] == "logistic":
            kinds["noise"] = "binary"
            del own["noise"]
    return own | {"dim": dim, "seed": int(rng.integers(10**6))}, kinds


class Trial(audits.Trial):
    notebook: str
    parameters: dict[str, object]
    kinds: dict[str, str]
    values: dict[str, float | None]


def trial(explorer: str, seed: int, index: int, root: Path = script.ROOT) -> Trial:
    parameters, kinds = model(explorer, stream(seed, explorer, index))
    name = f"explore/{explorer}"
    run = script.execute(name, parameters | {"backend": "numpy"}, root=root)
    found = Trial(
        command=audits.command(name, parameters),
        error=run.error,
        decided=[entry for entry in run.decided if entry["id"].startswith("explore:")],
        notebook=name,
        parameters=parameters,
        kinds=kinds,
        values={k: x for record in run.records for k, x in record.get("values", {}).items()},
    )
    seconds = max((record["seconds"] for record in run.records), default=0)
    print(f"{found['command']}  # {seconds:.0f} s", *undecided(found), sep="\n  ", file=sys.stderr)
    return found


def verdict(trial: Trial) -> str:
    return "failed" if trial["error"] else trial["decided"][0]["verdict"]


def theorem(trial: Trial) -> str:
    given = trial["parameters"]
    if "method" not in given:
        names = {"gamma_max": "γ_max", "saturation": "Saturation", "consistency": "Theorem 11"}
        return names[trial["notebook"].removeprefix("explore/")]
    flow = "Theorem 3.3" if given["loss"] == "squared" else "Theorem 3.2"
    return flow if given["method"] == "flow" else "Theorem 4.8"


def usable_sizes(trials: Sequence[Trial]) -> str:
    """A table of the usable n by kind of model. Its figure is saved beside it."""
    rows, (figure, ax) = [], plots.figure()
    applies = [t for t in trials if "usable_n" in t["values"] and verdict(t) != "not-applicable"]
    for t in applies:
        t["kinds"] |= {key: str(t["parameters"][key]) for key in ("method", "dim")}
    for key in ("noise", "target", "method", "dim"):
        for index, kind in enumerate(sorted({t["kinds"][key] for t in applies})):
            values = [t["values"] for t in applies if t["kinds"][key] == kind]
            sizes = np.array([each["usable_n"] or np.inf for each in values])
            quantiles = np.quantile(sizes, [0.5, 1], method="higher")
            shown = [f"{size:,.0f}" if size < np.inf else "not reached" for size in quantiles]
            band = np.median([each["band_coverage"] for each in values])
            rows.append([f"{key}: {kind}", len(sizes), *shown, f"{band:.0%}"])
            if key == "noise":
                kurtosis, top = [each["kurtosis"] for each in values], sizes.clip(max=4096)
                ax.plot(kurtosis, top * 1.04 ** (index - 1.5), "os^D"[index], label=f"{kind} noise")
    ax.set(xscale="log", yscale="log", xlabel="kurtosis of one row's influence", ylabel="usable n")
    ax.set_yticks([4, 16, 64, 256, 1024, 4096], [4, 16, 64, 256, 1024, "not reached"])
    ax.minorticks_off()
    ax.legend()
    figure.savefig(paths.SOURCES / "book/measured/usable.png", dpi=130, metadata={"Software": None})
    header = ["Models", "Count", "Median usable n", "Largest", "Median band coverage at n = 100"]
    return markdown_table(header, rows)


def summary(trials: Sequence[Trial], seed: int) -> str:
    counts = Counter((theorem(trial), verdict(trial)) for trial in trials)
    rows = [[name, *(counts[name, v] for v in VERDICTS)] for name in sorted({t for t, _ in counts})]
    total = Counter(map(verdict, trials))
    cases = "\n".join(
        f"- `{trial['command']}`" + "".join(f"\n  - {line}" for line in undecided(trial))
        for trial in trials
        if undecided(trial)
    )
    return "\n\n".join(
        [
            f"Seed {seed} drew {len(trials)} models. **{total['confirmed']} are `confirmed`, and "
            f"{total['failed']} `failed`.**",
            markdown_table(["Result", *(f"`{v}`" for v in VERDICTS)], rows),
            f"```{{dropdown}} Every other verdict, with its reason\n{cases}\n```",
        ]
    )


def main(seed: int, count: int, wanted: Sequence[str]) -> bool:
    turn = ["fluctuations"] * 3 + ["gamma_max", "saturation", "consistency"]
    names = [turn[index % len(turn)] for index in range(count)]
    with script.copy_of() as root:
        trials = joblib.Parallel(-1, prefer="threads", batch_size=1)(
            joblib.delayed(trial)(name, seed, index, root)
            for index, name in enumerate(names)
            if name in (wanted or turn)
        )
    write_atomically(Path(f"_build/audit/models-{seed}.json"), json.dumps(trials))
    whole = not wanted and count >= 100
    publish("models", summary(trials, seed), whole=whole)
    if whole:
        publish("usable", usable_sizes(trials))
    return "failed" not in map(verdict, trials)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("wanted", nargs="*")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--count", type=int, default=108)
    call = parser.parse_args()
    sys.exit(not main(call.seed, call.count, call.wanted))
