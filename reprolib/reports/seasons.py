"""The periods with which a target repeats along a column of times."""

import numpy as np
from scipy.ndimage import median_filter
from scipy.optimize import minimize_scalar
from scipy.stats import rankdata

CALENDAR = 1.0, 7.0, 365.25 / 12, 365.25  # days
MOST_SEASONS = 3  # beside the calendar's
# The fewest cycles in the table, and the least power over the median beside it. Two or three bumps
# may be chance, and so may the highest of many peaks.
FOR_CALENDAR, FOR_OTHERS = (1.8, 20), (3.8, 60)
AROUND = 12  # frequencies on either side of a peak, which show the noise's power there
MOST_TIMES = 2**15  # that are told apart
FINE = 4  # grid points for each time, and for each frequency


def waves(times: np.ndarray, periods: tuple[float, ...]) -> np.ndarray:
    """A cosine and a sine for each period, as columns."""
    angles = 2 * np.pi * times[:, None] / np.array(periods)
    return np.hstack([np.cos(angles), np.sin(angles)])


def find_periods(times: np.ndarray, y: np.ndarray, X: np.ndarray, days: bool) -> tuple[float, ...]:
    """The calendar's periods that show in ``days``, and the periodogram's other sharp peaks.

    Each is sought in what a linear model leaves, with the other inputs X and the earlier periods.
    Correlated noise raises a broad stretch of the periodogram, so a peak is measured against the
    power beside it. Ranks keep wild values from hiding it.
    """
    span, count = np.ptp(times), min(len(np.unique(times)), MOST_TIMES)
    t, y, found = (times - times.min()) / (span or 1), rankdata(y), list[float]()
    others = np.c_[t**0, t, rankdata(X, axis=0) / len(t)]
    y = y - others @ np.linalg.lstsq(others, y, rcond=1e-6)[0]

    def residuals(*cycles: float) -> np.ndarray:
        terms = np.c_[t**0, t, waves(t, tuple(1 / c for c in (*found, *cycles)))]
        return y - terms @ np.linalg.lstsq(terms, y, rcond=1e-6)[0]

    def shows(cycles: float, fewest: float, sharp: float) -> bool:
        before, after, reach = residuals(), residuals(cycles), min(AROUND, cycles)
        beside = cycles + np.linspace(-reach, reach, 2 * AROUND + 1)  # or a slope would pass
        noise = np.median([abs(after @ np.exp(2j * np.pi * c * t)) ** 2 for c in beside])
        power = (before @ before - after @ after) * len(t) / 2
        return cycles >= fewest and power > sharp * (noise + 1)

    if count < 2 * AROUND:
        return ()
    for period in CALENDAR * days:  # weekly rows, say, all lie at one phase of the week
        if np.ptp(np.cos(2 * np.pi * times / period)) > 1 and shows(span / period, *FOR_CALENDAR):
            found.append(span / period)
    for _ in range(MOST_SEASONS):
        grid = np.bincount(np.rint(t * FINE * count).astype(int), residuals())
        power = abs(np.fft.rfft(grid, FINE**2 * count)[: FINE * count // 2 + 1]) ** 2
        power /= median_filter(power, 2 * FINE * AROUND) + 1
        peak = FOR_OTHERS[0] + power[round(FINE * FOR_OTHERS[0]) :].argmax() / FINE
        best = minimize_scalar(lambda c: np.sum(residuals(c) ** 2), bounds=(peak - 0.5, peak + 0.5))
        if not shows(best.x, *FOR_OTHERS):
            break
        found.append(best.x)
    return tuple(float(span / cycles) for cycles in found)
