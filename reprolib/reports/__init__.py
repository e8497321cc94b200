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
    show_agreement,
    show_calibration,
    show_intervals,
)
from reprolib.reports.heldout import (
    cautions,
    compare,
    compare_quantiles,
    conformal_half_widths,
    input_groups,
    log_loss,
    out_of_fold,
    pinball_loss,
    split,
)
from reprolib.reports.sheet import TableError
from reprolib.reports.table import Table, load_table
from reprolib.reports.writing import write_predictions

__all__ = [
    "NOT_FOR_OBSERVATIONS", "Table", "TableError", "best_differences", "cautions", "compare",
    "compare_quantiles", "conformal_half_widths", "input_groups", "label", "load_table", "log_loss",
    "nearest_neighbours", "out_of_fold", "pinball_loss", "ridge_embedding", "show_agreement",
    "show_calibration", "show_intervals", "split", "unit_vectors", "write_predictions",
]  # fmt: skip
