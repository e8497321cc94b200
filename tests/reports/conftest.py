import pytest


@pytest.fixture
def shown(monkeypatch):
    """The bundles that a notebook would display."""
    bundles = []
    display = pytest.importorskip("IPython.display")
    monkeypatch.setattr(display, "display", lambda bundle, **_: bundles.append(bundle))
    return bundles


@pytest.fixture
def load(tmp_path):
    """Read a data frame as a table whose target is y."""
    from reprolib.reports import load_table

    def load(frame, **options):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return load_table(tmp_path / "table.csv", "y", **options)

    return load
