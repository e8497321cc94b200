"""Build the Jupyter Book from executed notebooks."""

from pathlib import Path

from jupyter_book.sphinx import build_sphinx

from reprolib.suite import catalogue

FRONT_PAGE = "html/index.html"


def build(out: Path, project: Path | None = None) -> bool:
    """Write ``out/html`` from the run in ``out``. Any warning makes it fail."""
    root = catalogue.root(project)
    status = build_sphinx(
        root,
        out.resolve() / "html",
        noconfig=True,
        path_config=root / "_config.yml",
        confoverrides={
            "external_toc_path": (root / "_toc.yml").as_posix(),
            "latex_individualpages": False,
            "reprolib_has_run": True,
        },
        freshenv=True,
        quiet=True,
        warningiserror=True,
        keep_going=True,
    )
    if isinstance(status, KeyboardInterrupt):
        raise status
    return status == 0
