"""Every number that an explorer reports is tested: move it, and the verdict is not `confirmed`.

A measurement is a variable of the notebook, under its own name. Each in turn is moved up and
down by twice its resolution, after the last cell that sets it. The later cells are then run again.
"""

import symtable

import pytest

pytest.importorskip("papermill")

from audit.models import Explorer
from reprolib.flow.theory import first_size

pytestmark = pytest.mark.notebooks

# An explorer, and parameters at which it is confirmed and reports every measurement.
CASES = [
    ("gamma_max", {}),
    ("gamma_max", {"inputs": "mixture(1, bernoulli(0.5), 1, beta(2, 2))", "alpha": 3}),
    ("saturation", {"replicates": 100}),
    ("consistency", {"replicates": 100}),
    ("fluctuations", {"noise": "gamma(0.3, scale=3)"}),
]


def by_a_factor(value, variables, finding):
    factor = 1 + 2 * finding["resolution"]
    return value / factor, value * factor


def by_a_share_of_the_sd(value, variables, finding):
    step = 2 * finding["resolution"] * variables["limit_sd"]
    return value - step, value + step


def by_a_probability(value, variables, finding):
    step = 2 * finding["resolutions"]["probability"]
    return value - step, value + step


def by_a_step(value, variables, finding):
    step = 2 * finding["resolutions"]["exponent"]
    return value - step, value + step


def along_the_simulation(name, excess):
    """To the sizes at which the curve is twice the resolution of its check from its line.

    A curve that never falls so far short makes no smaller size that wrong.
    """

    def moves(value, variables, finding):
        step, curve = 2 * variables["tests"][name].resolution, excess(variables)
        shifts = [step, -step] if curve.max() > step else [step]
        return [min(first_size(variables["sizes"], curve + s), 1e7) for s in shifts]

    return moves


def along_the_error(curve):
    def moves(value, variables, finding):
        errors = by_a_factor(variables["error"], variables, finding)
        return [first_size(variables["sizes"], variables[curve] / each - 1) for each in errors]

    return moves


# The two wrong values of (explorer, measurement), if its resolution is not the verdict's own.
MOVES = {
    ("saturation", "alpha"): by_a_step,
    ("saturation", "r"): by_a_step,
    ("fluctuations", "limit_mean"): by_a_share_of_the_sd,
    ("fluctuations", "band_coverage"): by_a_probability,
    ("fluctuations", "n_band"): along_the_simulation(
        "n_band", lambda v: 0.93 - v["curves"].coverage
    ),
    ("fluctuations", "n_gaussian"): along_the_simulation(
        "n_gaussian", lambda v: v["curves"].distance - 0.025
    ),
    ("consistency", "n_for_mse"): along_the_error("pointwise"),
    ("consistency", "n_for_integrated_mse"): along_the_error("integrated"),
}


def _sets(source, name):
    symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    return any(symbol.get_name() == name and symbol.is_assigned() for symbol in symbols)


@pytest.mark.parametrize(("explorer", "parameters"), CASES, ids=str)
def test_a_wrong_measurement_changes_the_verdict(explorer, parameters):
    run = Explorer(explorer, parameters)
    finding, reported, right = run.finding, run.values, dict(run.variables)
    assert finding["verdict"] == "confirmed", finding.get("reason")
    assert reported and None not in reported.values()

    for name, value in reported.items():
        assert right[name] == value, f"the variable {name} must hold the measurement"
        last = max(index for index, (source, _) in enumerate(run.cells) if _sets(source, name))
        later = [cell for cell in run.cells[last + 1 :] if "main-figure" not in cell[1]]
        for wrong in MOVES.get((explorer, name), by_a_factor)(value, right, finding):
            run.variables.update(right, **{name: wrong})
            if name in ("n_gaussian", "n_band"):  # so that only its own check can tell
                run.variables["usable_n"] = max(map(run.variables.get, ("n_gaussian", "n_band")))
            run.execute(later)
            assert run.finding["verdict"] != "confirmed", (name, value, wrong)
