"""Every number that an explorer reports is tested: move it, and the verdict is not `confirmed`.

A measurement is a variable of the notebook, under its own name. Each in turn is moved up and
down by twice its resolution, after the last cell that sets it. The later cells are then run again.
"""

import symtable

import pytest

from reprolib.checks import plots
from tests.book.promises.harness import cells

pytestmark = pytest.mark.notebooks

# An explorer, and parameters at which it is confirmed and reports every measurement.
CASES = [("gamma_max", {})]
CASES += [("gamma_max", {"inputs": "mixture(1, bernoulli(0.5), 1, beta(2, 2))", "alpha": 3})]
CASES += [("saturation", {"replicates": 100})]


def by_a_factor(value, variables, finding):
    factor = 1 + 2 * finding["resolution"]
    return value / factor, value * factor


# The two wrong values of (explorer, measurement), if its resolution is not the verdict's own.
MOVES = {}


def by_a_step(value, variables, finding):
    step = 2 * finding["resolutions"]["exponent"]
    return value - step, value + step


MOVES |= {("saturation", "alpha"): by_a_step, ("saturation", "r"): by_a_step}


def _sets(source, name):
    symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    return any(symbol.get_name() == name and symbol.is_assigned() for symbol in symbols)


@pytest.mark.parametrize(("explorer", "parameters"), CASES, ids=str)
def test_a_wrong_measurement_changes_the_verdict(explorer, parameters, monkeypatch):
    records = {}

    def keep(markdown, record):
        records.setdefault(record["type"], []).append(record)

    monkeypatch.setattr("reprolib.checks.run.say", keep)
    monkeypatch.setattr(plots, "show", lambda *_, **__: None)
    monkeypatch.setenv("REPROLIB_JOBS", "1")
    notebook = cells(f"notebooks/explore/{explorer}.ipynb")
    code = [(source, tags) for kind, source, tags in notebook if kind == "code"]

    def execute(code, variables):
        records.clear()
        for source, tags in code:
            exec(source, variables)
            if "parameters" in tags:
                variables.update(parameters, backend="numpy")
        return records["finding"][0]

    variables = {"__name__": "__main__"}
    finding, right = execute(code, variables), dict(variables)
    assert finding["verdict"] == "confirmed", finding.get("reason")
    reported = {k: x for record in records["measurements"] for k, x in record["values"].items()}
    assert reported and None not in reported.values()

    for name, value in reported.items():
        assert right[name] == value, f"the variable {name} must hold the measurement"
        last = max(index for index, (source, _) in enumerate(code) if _sets(source, name))
        later = [cell for cell in code[last + 1 :] if "main-figure" not in cell[1]]
        for wrong in MOVES.get((explorer, name), by_a_factor)(value, right, finding):
            variables.update(right, **{name: wrong})
            assert execute(later, variables)["verdict"] != "confirmed", (name, value, wrong)
