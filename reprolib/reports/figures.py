"""The figures that several reports share, and labels made from someone else's text."""

import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from reprolib.checks import plots
from reprolib.checks.display import literal
from reprolib.reports.columns import Column
from reprolib.reports.table import Table

NOT_FOR_OBSERVATIONS = (
    "The band is for the flow on unlimited data, not for the true function or new observations."
)


def label(text: str, fallback: str, width: int = 32) -> str:
    """Text that matplotlib draws as it is, or ``fallback`` if its font lacks the letters.

    It takes up to three lines of this ``width``. Longer text loses its middle, since names that
    are alike tend to differ at the end.
    """
    font = get_font(findfont(FontProperties()))
    if not all(font.get_char_index(ord(letter)) for letter in text):
        return fallback
    lines = textwrap.wrap(text, width)
    if len(lines) > 3:
        lines = [*lines[:2], "…" + text[1 - width :]]
    return "\n".join(lines).replace("$", r"\$")


def label_input(ax: Axes, column: Column, fallback: str) -> str:
    """Put an input on the horizontal axis. Returns a key, in Markdown, to what did not fit."""

    def is_whole(drawn: str, text: str) -> bool:
        return drawn.replace("\n", " ").replace(r"\$", "$") == text

    ax.set(xlabel=label(column.name, fallback, 26))
    key = [] if is_whole(ax.get_xlabel(), column.name) else [literal(column.name)]
    if column.dates:
        locator = dates.AutoDateLocator(minticks=2, maxticks=5)
        ax.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    if names := column.categories:
        level = [label(name, "", max(1, 30 // len(names))) for name in names]
        upright = [label(name, "", 18) for name in names]
        if all(map(is_whole, level, names)):
            ax.set_xticks(range(len(names)), level, fontsize=8)
        elif all(map(is_whole, upright, names)) and "\n" not in "".join(upright):
            ax.set_xticks(range(len(names)), upright, fontsize=8, rotation=90)
        else:
            numbers = [str(k + 1) for k in range(len(names))]
            ax.set_xticks(range(len(names)), numbers, fontsize=8, rotation=90 * (len(names) > 10))
            key = [literal(column.name), *map("{} is {}".format, numbers, map(literal, names))]
    return "; ".join(key)


def _write_ticks_in_full(axis: XAxis | YAxis) -> None:
    low, high = sorted(axis.get_view_interval())
    if not 0.01 < (largest := max(-low, high)) < 1e12:
        return

    def text(x: float, _: float = 0) -> str:
        return format(round(x, 12) + 0.0, ",.12g" if largest >= 1e4 else ".12g").replace("-", "−")

    axis.set_major_formatter(text)
    if axis.axis_name == "x":  # as many ticks as fit, at eleven letters to the inch
        letters = 11 * axis.axes.bbox.width / axis.figure.dpi
        for bins in range(8, 1, -1):
            axis.set_major_locator(ticker.MaxNLocator(bins, steps=[1, 2, 4, 5, 10]))
            ticks = axis.get_majorticklocs()
            if letters * (ticks[1] - ticks[0]) / (high - low) > 1 + max(map(len, map(text, ticks))):
                return
        axis.set_tick_params(labelrotation=90)


def show_figure(fig: Figure, *, caption: str, alt: str) -> None:
    """Show a figure whose ticks read 250,000 and 51.502, with no factor or offset in a corner."""
    fig.draw_without_rendering()  # settles each panel's width
    for axis in (axis for ax in fig.axes for axis in (ax.xaxis, ax.yaxis)):
        plain = isinstance(axis.get_major_formatter(), ticker.ScalarFormatter)
        if plain and len(axis.get_ticklocs()):
            _write_ticks_in_full(axis)
    plots.show(fig, caption=caption, alt=alt)


def show_maps(table: Table, maps: Mapping[str, np.ndarray], caption: str, alt: str) -> None:
    """Four maps on one colour scale, for a table whose inputs are latitude and longitude."""
    latitude, longitude = table.X[:, 0], (table.X[:, 1] + 180) % 360 - 180
    ordered = np.sort(longitude)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    if gaps.max() > gaps[0] + 30:  # cut the globe where it is emptiest, not at the date line
        longitude = np.where(longitude < ordered[gaps.argmax()], longitude + 360, longitude)
    # A degree of longitude is shorter than one of latitude, by the latitude's cosine.
    stretch = 1 / np.cos(np.radians(min(85, abs(latitude.min() + latitude.max()) / 2)))
    tall, wide = stretch * np.ptp(latitude), np.ptp(longitude)

    def degrees(angle: float, sides: str) -> str:
        angle = round((float(angle) + 180) % 360 - 180, 8)
        return f"{abs(angle):.11g}°" + sides[int(angle > 0)] * (angle % 180 != 0)

    low, high = np.quantile(table.y, [0.02, 0.98])
    style = dict(s=np.clip(30_000 / len(table.y), 1, 30), vmin=low, vmax=high, linewidths=0)
    fig, axes = plots.figure(2, 2, height=2.3 if 2 * tall < wide else 3, sharex=True, sharey=True)
    for ax, (title, values) in zip(axes.flat, maps.items(), strict=True):
        dots = ax.scatter(longitude, latitude, c=values, **style)
        ax.set(title=title, xlabel="longitude", ylabel="latitude")
        ax.set_aspect(stretch if wide / 4 < tall < 2 * wide else "auto")
        for axis, sides in ((ax.xaxis, "WE"), (ax.yaxis, "SN")):
            axis.set_major_formatter(lambda angle, _, sides=sides: degrees(angle, sides))
            axis.set_major_locator(ticker.MaxNLocator(3 + (wide > 90), steps=[1, 2, 3, 6, 9, 10]))
        ax.label_outer()
    fig.colorbar(dots, ax=axes, extend="both", label=label(table.target.name, "target", 60))
    show_figure(fig, caption=caption, alt=alt)


def _evenly(order: np.ndarray, most: int) -> np.ndarray:
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)]


def show_agreement(table: Table, predictions: Mapping[str, np.ndarray]) -> None:
    """Observed against predicted, with a panel for each method."""
    y = table.y
    shown = _evenly(np.arange(len(y)), 5000)
    fig, axes = plots.figure(len(predictions), height=3.0, sharex=True, sharey=True, squeeze=False)
    for ax, colour, name in zip(axes[0], plots.COLOURS, predictions, strict=False):
        ax.scatter(predictions[name][shown], y[shown], s=7, alpha=0.45, color=colour, linewidths=0)
        ax.plot(*[[y.min(), y.max()]] * 2, color="black", linewidth=0.8)
        ax.set(title=name, xlabel="held-out prediction")
    axes[0, 0].set(ylabel=label(table.target.name, "target"))
    show_figure(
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
        xlabel=label(f"held-out probability of {positive}", "held-out probability", 70),
        ylabel="observed share",
    )
    ax.legend()
    show_figure(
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
        quantity = label(f"probability of {table.target.categories[1]}", "probability")
    ax.set(xlabel="held-out rows, in the order of their estimates", ylabel=quantity)
    fig.legend(loc="outside upper center", ncols=3)
    show_figure(
        fig,
        caption=f"{len(rows)} held-out rows, spread evenly over the range of estimates. {note}",
        alt="A rising line of estimates with an interval at each row, and the observed values.",
    )
