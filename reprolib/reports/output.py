"""What a report shows and writes: the shared figures, and the predictions."""

import csv
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.font_manager import FontProperties, findfont, get_font
from sklearn import calibration, metrics

from reprolib._core.files import inert, write_atomically
from reprolib.checks import plots
from reprolib.checks.display import literal, markdown_table, say
from reprolib.reports.reading import TableError, require
from reprolib.reports.table import NewRows, Table


def amount(value: float, figures: int = 4) -> str:
    """A number as people write it: to so many ``figures``, but 16,740 in full."""
    whole = 10 ** (figures - 1) <= abs(value) < 1e15
    return (f"{value:,.0f}" if whole else f"{value:,.{figures}g}").replace("-", "−")


def label(text: str, fallback: str, width: int = 32) -> str:
    """Text that matplotlib draws as it is, or ``fallback`` if it is too long or lacks a font."""
    font, lines = get_font(findfont(FontProperties())), textwrap.wrap(text, width)
    fits = len(lines) <= 3 and all(font.get_char_index(ord(letter)) for letter in text)
    return "\n".join(lines).replace("$", r"\$") if fits else fallback


def show_agreement(table: Table, predictions: dict[str, np.ndarray]) -> None:
    """Observed against predicted, for each method. For classes, give the second's probability."""
    classes = table.target.categories
    name = f"the share of {classes[1]}" if classes else table.target.name
    fig, axes = plots.figure(len(predictions), height=3.0, sharex=True, sharey=True, squeeze=False)
    for ax, colour, (method, p) in zip(axes[0], plots.COLOURS, predictions.items(), strict=False):
        p, y = p[~np.isnan(p)], table.y[~np.isnan(p)]
        ax.plot(*[[y.min(), y.max()]] * 2, color="black", linewidth=0.8)
        if classes:
            bins = int(np.clip(len(p) // 30, 2, 10))
            share, p = calibration.calibration_curve(y, p, n_bins=bins, strategy="quantile")
            plots.simulation(ax, p, share, np.sqrt(p * (1 - p) * len(p) / len(y)), color=colour)
        else:
            ax.scatter(p, y, s=7, alpha=0.45, color=colour, linewidths=0)
        ax.set(title=method, xlabel=f"held-out {'probability' if classes else 'prediction'}")
        for axis in (ax.xaxis, ax.yaxis):  # 250,000 and 51.502, with no factor in a corner
            axis.set_major_formatter("{x:,.10g}")
        ax.locator_params(axis="x", nbins=3)
    axes[0, 0].set(ylabel=label(name, "observed"))
    caption = f"Held-out predictions of {literal(name)}. Good ones lie near the line."
    plots.show(fig, caption=caption, alt="Observed against predicted values, for each method.")


def _show_new_rows(table: Table, new: NewRows, results: pd.DataFrame) -> None:
    figures = 4 + int(np.log10(np.abs(table.y).max() / table.y.std()))  # 1,013.25 beside 1,013.31
    shown = pd.concat([new.cells.loc[results.index[:10]].iloc[:, :12], results[:10]], axis=1)
    shown = shown.map(lambda c: literal(c) if isinstance(c, str) else amount(c, figures))
    say(f"## The new rows\n\nThese come from one fit to the whole table.\n\n{new.summary}")
    say(markdown_table(["row", *map(literal, shown)], shown.itertuples()))
    y, known = new.y[~np.isnan(new.y)], results[~np.isnan(new.y)]
    text = f"The target is given for {len(y):,} of these rows, and no fit saw it."
    if len(y) and "observation_lower" in known:
        error = metrics.root_mean_squared_error(y, known["prediction"])
        held = np.mean((known["observation_lower"] <= y) & (y <= known["observation_upper"]))
        say(f"{text} Their RMSE is {amount(error)}, and {held:.1%} lie within the limits.")
    elif len(y) and (classes := table.target.categories):
        p = known[f"probability of {classes[1]}"]
        loss, wrong = metrics.log_loss(y, p, labels=[0, 1]), metrics.zero_one_loss(y, p > 0.5)
        say(f"{text} Their log loss is {amount(loss)}, and their error rate is {wrong:.1%}.")


def write_predictions(
    path: str | Path,
    table: Table,
    results: dict[str, np.ndarray],
    note: str = "",
    *,
    fold: np.ndarray | None = None,
    new: NewRows | None = None,
) -> None:
    """Write the ``new`` rows, or else the table's own with their ``fold``, beside ``results``.

    An empty ``path`` writes nothing. The file is whole or absent, and never replaces an input.
    """
    added = pd.DataFrame(results, index=new.rows[new.usable] if new else table.rows)
    what = f"Predictions for {len(added):,} new rows" if new else "Held-out predictions"
    if new:
        _show_new_rows(table, new, added)
        added = added.reindex(new.rows).assign(problem=new.problems, caution=new.cautions)
    elif fold is not None:
        added = added.assign(fold=(fold + 1).astype(object))[fold >= 0][["fold", *results]]
    if not path:
        return
    cells = (new or table).cells.rename(columns=lambda c: c + " (input)" * (c in ["row", *added]))
    frame = pd.concat([cells, added], axis=1).map(inert).rename(columns=inert)
    text = frame.to_csv(index_label="row", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    file, sources = Path(path).expanduser().resolve(), [table.path, new and new.path or table.path]
    try:
        taken = file.exists() and (not file.is_file() or any(map(file.samefile, sources)))
        require(not taken, f"predictions: {str(path)!r} is an input or a folder. Choose another.")
        write_atomically(file, text if text.isascii() else "\N{BOM}" + text)  # a mark for Excel
    except OSError as error:
        raise TableError(f"predictions: cannot write {str(path)!r}: {error.strerror}.") from None
    say(f"{what} are in **{literal(file.name)}**. {note}")
