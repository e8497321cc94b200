"""The part of ``cupyx`` that goes with the stand-in device."""

from contextlib import contextmanager

import cupy


@contextmanager
def errstate(*, linalg):
    before, cupy.raise_linalg_errors = cupy.raise_linalg_errors, linalg == "raise"
    try:
        yield
    finally:
        cupy.raise_linalg_errors = before
