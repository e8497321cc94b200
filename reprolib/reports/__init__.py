"""What a report on someone's table needs: reading, held-out errors, limits and output."""

from reprolib.reports.heldout import cautions, compare, log_loss, out_of_fold, split
from reprolib.reports.limits import Limits
from reprolib.reports.output import amount, label, show_agreement, write_predictions
from reprolib.reports.reading import TableError
from reprolib.reports.table import NewRows, Table, load_table

__all__ = [
    "Limits", "NewRows", "Table", "TableError", "amount", "cautions", "compare", "label",
    "load_table", "log_loss", "out_of_fold", "show_agreement", "split", "write_predictions",
]  # fmt: skip
