"""The periods with which a target repeats along a column of times."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import rankdata

MOST_SEASONS = 3
FEWEST_CYCLES = 1.8  # in the table; anything slower is a trend
AROUND = 12  # frequencies on either side of a peak, which show the noise's power there
SHARP = 60  # a season has this many times their median power, which noise seldom has
MOST_TIMES = 2**15  # that are told apart
FINE = 8  # grid points for each time, and for each frequency


def waves(times: np.ndarray, periods: tuple[float, ...]) -> np.ndarray:
    """A cosine and a sine for each period, as columns."""
    angles = 2 * np.pi * times[:, None] / np.array(periods)
    return np.hstack([np.cos(angles), np.sin(angles)])


def find_periods(times: np.ndarray, y: np.ndarray) -> tuple[float, ...]:
    """The sharpest peaks of the periodogram, each sought in what the earlier ones leave.

    Correlated noise raises a broad stretch of the periodogram, so a peak is measured against
    the power beside it once it has been taken out. Ranks keep wild values from hiding it.
    """
    span, count, y = np.ptp(times), min(len(np.unique(times)), MOST_TIMES), rankdata(y)
    t, found = (times - times.min()) / (span or 1), list[float]()

    def residuals(*cycles: float) -> np.ndarray:
        terms = np.c_[t**0, t, waves(t, tuple(1 / c for c in cycles))]
        return y - terms @ np.linalg.lstsq(terms, y)[0]

    def power(*cycles: float) -> np.ndarray:
        """At every multiple of 1 / FINE cycles, up to one cycle for two times."""
        grid = np.bincount(np.rint(t * FINE * count).astype(int), residuals(*cycles))
        return abs(np.fft.rfft(grid, FINE**2 * count)[: FINE * count // 2 + 1]) ** 2

    while count >= 2 * AROUND and len(found) < MOST_SEASONS:
        before, first = power(*found), int(FINE * FEWEST_CYCLES)
        peak = first + int(before[first:].argmax())
        near = peak / FINE - 0.5, peak / FINE + 0.5
        best = minimize_scalar(lambda c: np.sum(residuals(*found, c) ** 2), bounds=near).x
        reach = min(FINE * AROUND, peak)  # as far on each side, or a slope would pass for a peak
        noise = np.median(power(*found, best)[peak - reach : peak + reach + 1])
        if not before[peak] > SHARP * (noise + 1e-9) or best < FEWEST_CYCLES:
            break
        found.append(float(best))
    return tuple(float(span / cycles) for cycles in found)
