"""The shipped data against the facts that their sources publish."""

import numpy as np
import pytest

from reprolib import datasets
from reprolib._core.paths import DATA


@pytest.mark.parametrize(
    ("name", "shape", "repeats"),
    [
        ("concrete", (1030, 8), 38),
        ("penguins", (333, 6), 0),
        ("engine", (1056, 3), 0),
        ("precipitation", (5000, 2), 0),
        ("tecator", (215, 100), 22),
    ],
)
def test_sizes_and_groups_match_a_count_of_distinct_rows(name, shape, repeats):
    data = getattr(datasets, f"load_{name}")()
    assert data.X.shape == shape == (len(data.y), len(data.feature_names))
    assert data.X.dtype == np.float64 and np.isfinite(data.X).all()
    distinct = {tuple(row) for row in data.X}
    labelled = {(group, *row) for group, row in zip(data.groups, data.X, strict=True)}
    assert len(set(data.groups)) == len(distinct) == len(labelled) == shape[0] - repeats
    assert f"`{name}.csv`" in (DATA / "README.md").read_text(encoding="utf-8")


def test_targets_match_the_published_summaries():
    strength, fat = datasets.load_concrete().y, datasets.load_tecator().y
    assert (strength.min(), strength.max(), round(strength.mean(), 2)) == (2.33, 82.6, 35.82)
    assert (fat.min(), fat.max()) == (0.9, 49.1)
    penguins = datasets.load_penguins()
    assert [(penguins.y == sex).sum() for sex in ("female", "male")] == [165, 168]
    assert penguins.X[:, 4:].sum(axis=0).tolist() == [68, 119]


def test_engine_gradients_match_differences_on_the_grid():
    engine = datasets.load_engine()
    grid = (12, 11, 8)
    X, G = engine.X.reshape(*grid, 3), engine.gradients.reshape(*grid, 3)
    for k in range(3):
        x, y, g = (np.moveaxis(a, k, 0) for a in (X[..., k], engine.y.reshape(grid), G[..., k]))
        steps = np.diff(y, axis=0)
        trapezoids = np.diff(x, axis=0) * (g[1:] + g[:-1]) / 2
        assert np.linalg.norm(steps - trapezoids) < 0.15 * np.linalg.norm(steps)


def test_precipitation_is_uniform_on_the_sphere_and_the_right_way_up():
    data = datasets.load_precipitation()
    latitude, longitude = data.X.T
    assert np.mean(abs(latitude) < 30) == pytest.approx(0.5, abs=0.035)  # half the sphere's area
    sahara = (abs(latitude - 24) < 5) & (abs(longitude - 12) < 15)
    indonesia = (abs(latitude) < 6) & (abs(longitude - 120) < 20)
    assert data.y[sahara].mean() < 100 and data.y[indonesia].mean() > 2000


def test_every_notice_that_the_readme_names_is_shipped():
    readme = (DATA / "README.md").read_text(encoding="utf-8")
    named = {word for word in readme.split("`") if word.endswith(".txt")}
    assert named == {path.name for path in (DATA / "licences").iterdir()}
    assert "permission note is attached" in (DATA / "licences" / "tecator.txt").read_text()
