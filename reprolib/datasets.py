"""Five small real data sets, as arrays. ``data/README.md`` gives their origins and licences."""

import csv
from collections.abc import Sequence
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


def _complete_columns(name: str) -> dict[str, np.ndarray]:
    with open(DATA / f"{name}.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array([row for row in rows if "NA" not in row]).T, strict=True))


def _matrix(columns: dict[str, np.ndarray], names: Sequence[str]) -> np.ndarray:
    return np.column_stack([columns[name].astype(float) for name in names])


def _regression(name: str, n_features: int, target: str) -> Dataset:
    columns = _complete_columns(name)
    features = tuple(columns)[:n_features]
    return Dataset(_matrix(columns, features), columns[target].astype(float), features, target)


def load_concrete() -> Dataset:
    """The compressive strength (MPa) of 1,030 concrete samples, from 7 ingredients and age."""
    return _regression("concrete", 8, "compressive_strength")


def load_penguins() -> Dataset:
    """The sex, ``"female"`` or ``"male"``, of the 333 penguins with complete records.

    The inputs are four body measurements and two indicators of species.
    """
    columns = _complete_columns("penguins")
    features = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
    for species in ("Chinstrap", "Gentoo"):
        features.append(f"species_{species.lower()}")
        columns[features[-1]] = columns["species"] == species
    return Dataset(_matrix(columns, features), columns["sex"], tuple(features), "sex")


def load_engine() -> Dataset:
    """A jet engine's thrust (N) and its gradient at 1,056 Mach numbers, altitudes and throttles."""
    columns = _complete_columns("engine")
    features = ("mach", "altitude", "throttle")
    gradients = _matrix(columns, [f"d_{name}" for name in features])
    thrust = columns["thrust"].astype(float)
    return Dataset(_matrix(columns, features), thrust, features, "thrust", gradients)


def load_precipitation() -> Dataset:
    """Precipitation (mm) in 2016 at 5,000 latitudes and longitudes, sorted north to south."""
    return _regression("precipitation", 2, "precipitation")


def load_tecator() -> Dataset:
    """The fat content (%) of 215 meat samples, from absorbance spectra of 100 channels.

    Second differences, ``np.diff(X, 2)``, predict far better than the raw spectra.
    """
    return _regression("tecator", 100, "fat")
