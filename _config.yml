title: reprolib
author: the reprolib developers
copyright: "2026"
only_build_toc_files: false  # include_patterns, below, is stricter and does not walk .venv
exclude_patterns: [_build, .venv, .git, "**.ipynb_checkpoints", book/measured]
bibtex_bibfiles: [book/references.bib]

# The suite executes the notebooks through papermill; reprolib.suite.sphinxext brings them in.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  recursive_update: true
  extra_extensions:
    - reprolib.suite.sphinxext
    - sphinx-mathjax-offline
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
  config:
    include_patterns: ["book/**", "notebooks/**"]
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_use_ivar: true
    napoleon_use_param: false
    napoleon_use_rtype: false
    bibtex_reference_style: author_year
    myst_dmath_double_inline: true
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    suppress_warnings: [mystnb.unknown_mime_type]
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      navbar_persistent: []
      use_fullscreen_button: false
