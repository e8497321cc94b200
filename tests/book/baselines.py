"""A notebook's baseline: what it pins, how far each number may move, and its text.

The text has a block for each claim, one for each check, and one for the measurements:

    clt:thm-3.2: the variances are the limit's
      outcome: distribution, passed
      comparisons: 4
      record: 1.61 against 1.62, tolerance 0.09, z -0.54
      measured: 1.61 0.82 0.4 0.21
      expected: 1.62 0.82 0.4 0.21

``record`` is what ``results.json`` holds, which is the comparison nearest to failing. ``measured``
and ``expected`` are the two sides of all the comparisons. A long list is cut to its range and a
digest.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from audit.common import NUMBERS, slack
from reprolib.checks.records import margin

# Rounding steers a search, so only the side of its bound on which it ends is pinned.
SEARCHED = re.compile("explore:counterexamples: (?!stored model|PIKS's four terms)")
# A last-bit difference between processors can flip a softmax draw of the boosting chain, after
# which two runs differ by the chain's own noise. These checks are pinned in standard errors.
# Their tolerances are estimates that move with them, and are held by the claims' precisions.
CHAOTIC = re.compile("clt:boosting-(std-error|band-)|clt:def-4.3: (regressor|classifier)")
# These rest on differences that cancel all but a few digits, so another processor moves their
# fifth decimal. They are pinned to a fiftieth of their tolerance, and 0.01% of their size.
CANCELLING = re.compile(
    "clt:thm-4.8: (grid, .*: the gap to the linear term vanishes|norms: the limit's rise shrinks)"
    "|clt:lem-a.2: the remainder's slope for fixed schemes"
    "|ckme:rate: across the map"
    "|explore:consistency: with summable steps"
)
# These are slopes of a risk that has fallen to near rounding, so they are pinned to 2%.
NEAR_ROUNDING = re.compile("ckme:cor-15: two bumps: .* as a power of log n")
# The standard errors of the chaotic measurements.
STANDARD_ERRORS = {
    # From the coverage checks' own standard errors, and the binomial law of 80 fits.
    "clt/boosting_bands": {"pointwise": 0.0031, "simultaneous": 0.015},
    # The upper 95% limit of the spread of five runs, with draws flipped by 0.01% noise in y.
    # The width is given the RMSE's relative error.
    "apply/boosting_effects": {
        "rmse_boosting": 0.0075,
        "std_error_over_bootstrap": 0.039,
        "observation_width": 0.033,
        "observation_coverage": 0.0016,
    },
    # Tuning ends elsewhere when rounding changes. The search for the diffusivity stops within
    # 0.001. The notebook reports the first coverage's standard error, and the second is the
    # spread over processors and orders of the rows.
    "apply/piks_equations": {
        "likeliest_diffusivity": 0.00025,
        "coverage": 0.01,
        "coverage_with_wrong_equation": 0.02,
        "poisson_digits": 0.15,  # 0.4 apart on two processors
        "darcy_digits": 0.15,
    },
    # A row on its limit falls inside or outside by rounding, so a coverage is given one row or so.
    # The embedding's quantiles are rows' targets, and one can give way to the next.
    # The limits' width comes from a forest, whose splits can tie: 0.15 apart on two processors.
    "apply/flow_regression": {"observation_coverage": 0.001, "observation_width": 0.15},
    "apply/piks_gradients": {"observation_coverage": 0.001},
    "apply/ckme_curves": {"observation_coverage": 0.005, "observation_width": 0.01},
    "apply/ckme_globe": {"observation_coverage": 0.0005, "observation_width": 0.5},
}
REACH = 4  # the standard errors by which a chaotic number may move
RELATIVE = 1e-5  # the share of itself by which any other compared value may move
LONGEST_LIST = 6
FLAGS = ("control", "printed", "experiment", "supporting")
NUMBER = re.compile(r"-?\b(?:\d+\.?\d*(?:e[-+]\d+)?|inf|nan)\b")


@dataclass(frozen=True)
class Line:
    """What a run found, and a test of whether the numbers of a pinned line are close to it."""

    text: str
    close_to: Callable[[np.ndarray], bool] = lambda pinned: False

    def agrees_with(self, pinned):
        if pinned is None or NUMBER.sub("#", pinned) != NUMBER.sub("#", self.text):
            return False
        return pinned == self.text or self.close_to(np.array(NUMBER.findall(pinned), dtype=float))


def close(found, pinned, atol, rtol=0):
    return np.isclose(found, pinned, atol=atol, rtol=rtol, equal_nan=True)


def written(values, digits=7):
    return " ".join(f"{value + 0.0:.{digits}g}" for value in np.ravel(values))


def listed(values, atol, rtol):
    values = np.array(values, dtype=float)
    return Line(written(values), lambda pinned: close(values, pinned, atol, rtol).all())


def in_standard_errors(values, errors):
    """Chaotic values. The pinned standard errors say how far they may move."""
    values = np.array(values, dtype=float)

    def close_to(pinned):
        centres, pinned_errors = np.split(pinned, 2)
        return close(values, centres, REACH * pinned_errors).all()

    return Line(f"{written(values, 5)}, standard error {written(errors, 2)}", close_to)


def digest(values, floor):
    """Σ wᵢ g(xᵢ), where g′(x) = 1 / (floor + RELATIVE |x|) and 1 ≤ |wᵢ| < 2.

    So a value that moves by its allowance, floor + RELATIVE |x|, moves the digest by 1 or more.
    The weights all differ, so that an exchange of two values shows, and their signs alternate,
    so that rounding does not add up.
    """
    place = np.arange(1, len(values) + 1)
    weights = (-1.0) ** place * (1 + place * (np.sqrt(5) - 1) / 2 % 1)
    steps = np.sign(values) * np.log1p(RELATIVE * np.abs(values) / floor) / RELATIVE
    # A value that is not finite counts as a number of steps that no finite one reaches.
    return weights @ np.nan_to_num(steps, nan=1e8, posinf=2e8, neginf=-2e8)


def digested(values, floor):
    """The range and digest of many values. A pinned digest is redone with its own floor."""
    floor, ends = float(f"{floor:.2g}"), [values.min(), values.max()]

    def close_to(pinned):
        *pinned_ends, pinned_digest, pinned_floor = pinned
        same_ends = close(ends, pinned_ends, pinned_floor, RELATIVE).all()
        return same_ends and abs(digest(values, pinned_floor) - pinned_digest) < 1

    summary = f"from {written(ends[0])} to {written(ends[1])}"
    return Line(f"{summary}, digest {digest(values, floor):.2f} at floor {floor:g}", close_to)


def floors(rows):
    """How far each comparison's two sides may move, besides RELATIVE: ``slack`` for each row."""
    size = np.nan_to_num(np.abs(rows), nan=0, posinf=0)
    largest, tolerance = size[:, :2].max(), size[:, 2]
    share = np.where(tolerance <= 1e-6 * max(largest, 1), 0.5, 1e-3)
    return share * tolerance + 1e-9 * largest + 1e-14


def one_side(values, floor):
    if len(values) > LONGEST_LIST:
        return digested(values, floor.min())
    return listed(values, floor, RELATIVE)


def record(check, rows):
    """The comparison nearest to failing. Of two that tie, either may be the pinned one."""
    found = np.array([check[name] for name in NUMBERS], dtype=float)
    allowed, z = slack(check), check["z"]
    if check["kind"] == "identity" and len(rows) > 1:
        # The largest difference may be single precision's rounding. Both sides are pinned anyway.
        allowed["atol"] = max(allowed["atol"], np.nan_to_num(found[2]) / 100)

    def close_to(pinned):
        if close(found, pinned[:3], **allowed).all():
            is_rounding = abs(found[0] - found[1]) < 1e-3 * allowed["atol"]  # and so is its z
            is_rounding |= found[2] < RELATIVE * abs(found[1]) / 10  # or its whole tolerance is
            return z is None or is_rounding or close(z, pinned[3], 0.01, 0.01)
        earlier = check | dict(zip(NUMBERS, pinned[:3], strict=True))
        tied = close(margin(check), margin(earlier), 1e-3, RELATIVE)
        return tied and close(rows, pinned[:3], floors(rows)[:, None], RELATIVE).all(axis=1).any()

    text = "{} against {}, tolerance {}".format(*map(written, found))
    return Line(text if z is None else f"{text}, z {z:.3f}", close_to)


def standard_errors(check, tolerances):
    """A tolerance is five standard errors or more, and z tells when it is more."""
    gap = abs(check["measured"] - check["expected"])
    share = gap / abs(check["z"]) / check["tolerance"] if check["z"] else np.inf
    return min(share, 1 / 5) * tolerances


def check_block(key, check, rows):
    flags = [flag for flag in FLAGS if check.get(flag)]
    outcome = [check["kind"], *flags, "passed" if check["passed"] else "rejected"]
    block = {"outcome": Line(", ".join(outcome))}
    if check["comparisons"] > 1:
        block["comparisons"] = Line(str(check["comparisons"]))
    measured, expected, tolerances = rows.T
    if SEARCHED.match(key):
        block["expected"] = one_side(expected, floors(rows))
        block["tolerance"] = one_side(tolerances, 0 * tolerances)
    elif CANCELLING.match(key):
        block["measured"] = one_side(measured, tolerances / 50 + 1e-4 * abs(measured))
        block["expected"] = one_side(expected, tolerances / 50 + 1e-4 * abs(expected))
        block["tolerance"] = listed([tolerances.mean()], 0, 1e-3)
    elif NEAR_ROUNDING.match(key):
        block["measured"] = listed(measured, 0, 0.02)
        block["expected"] = one_side(expected, floors(rows))
    elif CHAOTIC.match(key) and check["z"] is not None:
        errors = standard_errors(check, tolerances)
        block["measured"] = in_standard_errors(measured, errors)
        block["expected"] = one_side(expected, floors(rows))
    else:
        block["record"] = record(check, rows)
        if len(rows) > 1:
            block["measured"] = one_side(measured, floors(rows))
            block["expected"] = one_side(expected, floors(rows))
    return block


def describe(notebook, outcomes, compared):
    """A run's lines, by (heading, label). ``compared`` has the rows of each check."""
    blocks = {}
    for entry in outcomes["claims"] + outcomes["findings"]:
        keys = [f"{entry['id']}: {check['name']}" for check in entry["checks"]]
        assert len(set(keys)) == len(keys), f"two checks of {entry['id']} share a name"
        blocks[entry["id"]] = {"verdict": Line(entry["verdict"])}
        if entry.get("resolution") is not None and not any(map(CHAOTIC.match, keys)):
            blocks[entry["id"]]["resolution"] = listed([entry["resolution"]], 1e-9, 1e-3)
        for key, check in zip(keys, entry["checks"], strict=True):
            blocks[key] = check_block(key, check, compared[key])
    errors = STANDARD_ERRORS.get(notebook, {})
    blocks["measurements"] = {
        name: in_standard_errors([value], errors[name])
        if name in errors
        else listed([value], 1e-9, 1e-3)
        for name, value in outcomes["measurements"].items()
    }
    return {(head, label): line for head, block in blocks.items() for label, line in block.items()}


def read(text):
    """A baseline's lines, by (heading, label)."""
    pinned = {}
    for block in filter(None, text.split("\n\n")):
        heading, *lines = block.splitlines()
        for line in lines:
            label, _, value = line.strip().rpartition(": ")
            pinned[heading, label] = value
    return pinned


def differences(found, pinned):
    """A message for each line that has moved, is new or is gone."""
    return [
        f"{key[0]}\n  {key[1]}, pinned: {pinned.get(key, 'nothing')}"
        f"\n  {key[1]}, found:  {found[key].text if key in found else 'nothing'}"
        for key in found | pinned
        if key not in found or not found[key].agrees_with(pinned.get(key))
    ]


def refreshed(found, pinned):
    """The new baseline's text. A line that has not moved stays as it was."""
    blocks = {}
    for (heading, label), line in found.items():
        old = pinned.get((heading, label))
        text = old if line.agrees_with(old) else line.text
        blocks.setdefault(heading, [heading]).append(f"  {label}: {text}")
    return "\n".join("\n".join(lines) + "\n" for lines in blocks.values())
