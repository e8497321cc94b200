"""What a report on someone's table needs: reading, held-out errors, baselines and output."""

from reprolib.reports.baselines import (
    best_differences,
    nearest_neighbours,
    ridge_embedding,
    unit_vectors,
)
from reprolib.reports.figures import (
    NOT_FOR_OBSERVATIONS,
    label,
    label_input,
    show_agreement,
    show_calibration,
    show_figure,
    show_intervals,
    show_maps,
)
from reprolib.reports.heldout import (
    cautions,
    compare,
    compare_quantiles,
    conformal_half_widths,
    input_groups,
    log_loss,
    observation_margin,
    out_of_fold,
    pinball_loss,
    split,
)
from reprolib.reports.new_rows import NewRows
from reprolib.reports.sheet import TableError
from reprolib.reports.table import Table, load_table
from reprolib.reports.writing import amount, write_predictions

__all__ = [
    "NOT_FOR_OBSERVATIONS", "NewRows", "Table", "TableError", "amount", "best_differences",
    "cautions", "compare", "compare_quantiles", "conformal_half_widths", "input_groups", "label",
    "label_input", "load_table", "log_loss", "nearest_neighbours", "observation_margin",
    "out_of_fold", "pinball_loss", "ridge_embedding", "show_agreement", "show_calibration",
    "show_figure", "show_intervals", "show_maps", "split", "unit_vectors", "write_predictions",
]  # fmt: skip
