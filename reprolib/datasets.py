"""Five small real data sets, as arrays. ``data/README.md`` gives their origins and licences."""

from dataclasses import dataclass

import numpy as np

from reprolib._core.paths import DATA


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs ``X`` (n, p), a target ``y`` (n,), and its ``gradients`` (n, p) if they are known."""

    X: np.ndarray
    y: np.ndarray
    feature_names: tuple[str, ...]
    target_name: str
    gradients: np.ndarray | None = None

    @property
    def groups(self) -> np.ndarray:
        """One label for each distinct row of ``X``, for scikit-learn's ``GroupKFold``.

        A split that parts two copies of an input would flatter any method that memorises.
        """
        return np.unique(self.X, axis=0, return_inverse=True)[1].ravel()


def _numbers(name: str, n_features: int, target: str, gradients: bool = False) -> Dataset:
    """A file of numbers whose first columns are the inputs, and whose last are the gradients."""
    cells = np.loadtxt(DATA / f"{name}.csv", str, delimiter=",", encoding="utf-8")
    names, values = cells[0].tolist(), cells[1:].astype(float)
    X, y = values[:, :n_features].copy(), values[:, names.index(target)].copy()
    slopes = values[:, -n_features:].copy() if gradients else None
    return Dataset(X, y, tuple(names[:n_features]), target, slopes)


def load_concrete() -> Dataset:
    """The compressive strength (MPa) of 1,030 concrete samples, from 7 ingredients and age."""
    return _numbers("concrete", 8, "compressive_strength")


def load_penguins() -> Dataset:
    """The sex, ``"female"`` or ``"male"``, of the 333 penguins with complete records.

    The inputs are four body measurements and two indicators of species.
    """
    cells = np.loadtxt(DATA / "penguins.csv", str, delimiter=",", encoding="utf-8")
    names, rows = cells[0].tolist(), cells[(cells != "NA").all(axis=1)][1:]
    X = np.c_[rows[:, 2:6].astype(float), rows[:, :1] == ["Chinstrap", "Gentoo"]]
    features = *names[2:6], "species_chinstrap", "species_gentoo"
    return Dataset(X, rows[:, names.index("sex")], features, "sex")


def load_engine() -> Dataset:
    """A jet engine's thrust (N) and its gradient at 1,056 Mach numbers, altitudes and throttles."""
    return _numbers("engine", 3, "thrust", gradients=True)


def load_precipitation() -> Dataset:
    """Precipitation (mm) in 2016 at 5,000 latitudes and longitudes, sorted north to south."""
    return _numbers("precipitation", 2, "precipitation")


def load_tecator() -> Dataset:
    """The fat content (%) of 215 meat samples, from absorbance spectra of 100 channels.

    Second differences, ``np.diff(X, 2)``, predict far better than the raw spectra.
    """
    return _numbers("tecator", 100, "fat")
