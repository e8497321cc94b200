"""One style for all figures: theory is a line, simulation is points, a control is grey."""

import base64
import io
import os
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from reprolib.checks.comparison import numbers
from reprolib.checks.display import say

Option = Any  # whatever matplotlib takes for that keyword

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GREY = "#858585"

STYLE: dict[Option, Option] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "image.cmap": "cividis",
}


def figure(
    columns: int = 1, rows: int = 1, *, height: float = 3.3, **options: Option
) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its axes. ``options`` go to ``Figure.subplots``."""
    matplotlib.rcParams.update(STYLE)
    fig = Figure(figsize=(6.2 if columns == 1 else 8.0, height * rows), layout="constrained")
    return fig, fig.subplots(rows, columns, **options)


def theory(ax: Axes, x: ArrayLike, y: ArrayLike, label: str | None = None, **style: Option) -> None:
    """A prediction, as a line."""
    ax.plot(numbers(x), numbers(y), label=label, **{"color": COLOURS[0], **style})


def simulation(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    std_error: ArrayLike | None = None,
    label: str | None = None,
    **style: Option,
) -> None:
    """Measurements, as points with bars of two standard errors."""
    bars = None if std_error is None else 2 * numbers(std_error)
    style = {"color": COLOURS[0], "fmt": "o", "markersize": 3.5, "elinewidth": 1, **style}
    ax.errorbar(numbers(x), numbers(y), bars, label=label, **style)


def averages(
    ax: Axes, x: ArrayLike, samples: ArrayLike, label: str | None = None, **style: Option
) -> None:
    """The mean of samples (replicates, len(x)), as points with bars of two standard errors."""
    samples = numbers(samples)
    std_error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    simulation(ax, x, samples.mean(axis=0), std_error, label, **style)


def control(
    ax: Axes, x: ArrayLike, y: ArrayLike, label: str | None = None, **style: Option
) -> None:
    """A wrong variant, in grey."""
    theory(ax, x, y, label, **{"color": GREY, "linestyle": "--", **style})


def envelope(
    ax: Axes,
    x: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    label: str | None = None,
    **style: Option,
) -> None:
    """A band, as a light area."""
    style = {"color": COLOURS[0], "alpha": 0.18, "linewidth": 0, **style}
    ax.fill_between(numbers(x), numbers(lower), numbers(upper), label=label, **style)


def vector(fig: Figure) -> dict[str, str]:
    """Under the suite, the metadata that keep a figure as a PDF for ``reprolib export``."""
    if not os.environ.get("REPROLIB_VECTOR_FIGURES"):
        return {}
    pdf, layout = io.BytesIO(), fig.get_layout_engine()
    fig.set_layout_engine(None)  # it has just been laid out, which takes as long as drawing it
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
        fig.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    fig.set_layout_engine(layout)
    return {"reprolib_pdf": base64.b64encode(pdf.getvalue()).decode()}


def show(fig: Figure, *, caption: str, alt: str, headline: str | None = None) -> None:
    """Show a figure with its Markdown ``caption`` and its alternative text.

    ``headline`` names a figure that another page of the book shows too.
    """
    from IPython.display import display

    png = io.BytesIO()
    fig.savefig(png, format="png", dpi=150, facecolor="white", metadata={"Software": None})
    metadata = {"image/png": {"alt": alt}, **({"headline": headline} if headline else {})}
    bundle = {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": alt}
    display(bundle, metadata=metadata | vector(fig), raw=True)
    say(f"**Figure.** {caption}")
