"""The figures that several reports share, and labels made from someone else's text."""

from collections.abc import Mapping

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font

from reprolib.checks import plots
from reprolib.checks.display import literal
from reprolib.reports.table import Table

NOT_FOR_OBSERVATIONS = (
    "The band is for the flow on unlimited data, not for the true function or new observations."
)


def label(text: str, fallback: str, width: int = 32) -> str:
    """Text that matplotlib draws as it is, or ``fallback`` if its font lacks the letters."""
    font = get_font(findfont(FontProperties()))
    if not all(font.get_char_index(ord(letter)) for letter in text):
        return fallback
    return (text if len(text) <= width else text[: width - 1] + "…").replace("$", r"\$")


def _evenly(order: np.ndarray, most: int) -> np.ndarray:
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)]


def show_agreement(table: Table, predictions: Mapping[str, np.ndarray]) -> None:
    """Observed against predicted, with a panel for each method."""
    y = table.y
    shown = _evenly(np.arange(len(y)), 5000)
    fig, axes = plots.figure(len(predictions), height=3.0, sharex=True, sharey=True, squeeze=False)
    for ax, colour, (name, predicted) in zip(
        axes[0], plots.COLOURS, predictions.items(), strict=False
    ):
        ax.scatter(predicted[shown], y[shown], s=7, alpha=0.45, color=colour, linewidths=0)
        ax.plot(*[[y.min(), y.max()]] * 2, color="black", linewidth=0.8)
        ax.set(title=name, xlabel="held-out prediction")
    axes[0, 0].set(ylabel=label(table.target.name, "target"))
    plots.show(
        fig,
        caption=f"{literal(table.target.name)} against its prediction, in {len(shown):,} held-out "
        "rows. A perfect prediction lies on the line.",
        alt="Scatter plots of the observed against the predicted target, one for each method.",
    )


def show_calibration(table: Table, probabilities: Mapping[str, np.ndarray]) -> None:
    """The share of the second class against its predicted probability, in bins of equal size."""
    fig, ax = plots.figure()
    ax.plot([0, 1], [0, 1], color="black", linewidth=0.8)
    for colour, (name, p) in zip(plots.COLOURS, probabilities.items(), strict=False):
        bins = np.array_split(np.argsort(p, kind="stable"), np.clip(len(p) // 30, 2, 10))
        x, share = np.array([[p[rows].mean(), table.y[rows].mean()] for rows in bins]).T
        std_error = np.sqrt(x * (1 - x) / [len(rows) for rows in bins])
        plots.simulation(ax, x, share, std_error, name, color=colour)
    positive = table.target.categories[1]
    ax.set(
        xlabel=f"held-out probability of {label(positive, 'the second class')}",
        ylabel="observed share",
    )
    ax.legend()
    plots.show(
        fig,
        caption=f"How often the class is {literal(positive)}, among rows given a similar "
        "probability. If the probabilities are right, most bars (two standard errors) reach the "
        "line.",
        alt="Observed shares against predicted probabilities, with the diagonal for reference.",
    )


def show_intervals(
    table: Table, estimate: np.ndarray, lower: np.ndarray, upper: np.ndarray, name: str, note: str
) -> None:
    """Up to 80 rows in the order of their estimates, with intervals and observations.

    ``name`` says what the intervals are, and ``note`` ends the caption.
    """
    rows = _evenly(np.argsort(estimate, kind="stable"), 80)
    x = np.arange(1, len(rows) + 1)
    fig, ax = plots.figure()
    ax.vlines(x, lower[rows], upper[rows], alpha=0.4, linewidth=3, label=name)
    ax.plot(x, estimate[rows], color=plots.COLOURS[0], label="estimate")
    ax.plot(x, table.y[rows], "o", color=plots.COLOURS[1], markersize=3, label="observed")
    quantity = label(table.target.name, "target")
    if table.target.categories:
        quantity = f"probability of {label(table.target.categories[1], 'the second class')}"
    ax.set(xlabel="held-out rows, in the order of their estimates", ylabel=quantity)
    fig.legend(loc="outside upper center", ncols=3)
    plots.show(
        fig,
        caption=f"{len(rows)} held-out rows, spread evenly over the range of estimates. {note}",
        alt="A rising line of estimates with an interval at each row, and the observed values.",
    )
