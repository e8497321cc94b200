"""The settings that every companion's book shares, so that its ``_config.yml`` stays short."""

import glob
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from reprolib.suite import catalogue

# What Jupyter Book fills in where _config.yml is silent.
_NO_REPOSITORY, _NO_COPYRIGHT = "https://github.com/executablebooks/jupyter-book", "2023"


def repository(config: Any) -> str:
    """The address under ``repository: url`` in ``_config.yml``, if there is one."""
    address = config.html_theme_options.get("repository_url") or ""
    return "" if address == _NO_REPOSITORY else address.rstrip("/")


def _configure(app: Sphinx, config: Any) -> None:
    root = catalogue.root(Path(app.srcdir))
    listed = (path.relative_to(root).as_posix() for path in catalogue.contents(root))
    config.include_patterns = [glob.escape(name) for name in listed]
    config.nb_execution_mode = "off"  # the suite has executed the notebooks
    config.nb_render_markdown_format = "myst"
    config.myst_enable_extensions = {
        *config.myst_enable_extensions,
        "amsmath",
        "colon_fence",
        "dollarmath",
    }
    config.myst_dmath_double_inline, config.myst_heading_anchors = True, 3
    config.suppress_warnings.append("mystnb.unknown_mime_type")
    config.html_static_path.append(str(Path(__file__).with_name("static")))
    config.copyright = "" if config.copyright == _NO_COPYRIGHT else config.copyright
    config.html_use_index = False  # its entries serve the search
    options = config.html_theme_options
    options |= {"navbar_persistent": [], "use_fullscreen_button": False} | options
    if address := repository(config):
        buttons = options["launch_buttons"]
        buttons["binderhub_url"] = buttons.get("binderhub_url") or "https://mybinder.org"
        if address.startswith("https://github.com/"):  # Colab reads from nowhere else
            buttons["colab_url"] = "https://colab.research.google.com"


def _load_scripts_once(app: Sphinx, name: str, template: str, context: Any, tree: Any) -> None:
    """sphinx-thebe declares its constants twice, which is an error in JavaScript."""
    scripts = context["script_files"]
    scripts[:] = {s.filename or s.attributes.get("body"): s for s in scripts}.values()


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx-mathjax-offline")
    app.add_css_file("reprolib.css")
    app.add_js_file("reprolib.js")
    app.connect("config-inited", _configure)
    app.connect("html-page-context", _load_scripts_once, priority=900)
