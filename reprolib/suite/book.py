"""Build the Jupyter Book from executed notebooks."""

from pathlib import Path

from jupyter_book.sphinx import build_sphinx

from reprolib import paths

FRONT_PAGE = "html/index.html"


def build(out: Path) -> bool:
    """Write ``out/html`` from the run in ``out``. Any warning makes it fail."""
    status = build_sphinx(
        paths.SOURCES,
        out.resolve() / "html",
        noconfig=True,
        path_config=paths.SOURCES / "_config.yml",
        confoverrides={
            "external_toc_path": (paths.SOURCES / "_toc.yml").as_posix(),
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
