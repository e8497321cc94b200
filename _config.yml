title: reprolib
author: the reprolib developers
copyright: "2026"
exclude_patterns: [_build, .venv, .git]
bibtex_bibfiles: [book/references.bib]

# With an address here, each notebook's page gets Binder and Colab buttons.
repository:
  url: ""
  branch: main

parse:
  myst_enable_extensions: [deflist]

sphinx:
  recursive_update: true
  extra_extensions:
    - reprolib.suite.sphinxext
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
  config:
    reprolib_papers:
      clt: https://arxiv.org/pdf/2606.25494
      piks: https://arxiv.org/pdf/2609.18901v1
      ckme: https://arxiv.org/pdf/2302.05955
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_use_ivar: true
    napoleon_use_param: false
    napoleon_use_rtype: false
    bibtex_reference_style: author_year
    html_static_path: [book/_static]
    html_css_files: [book.css]
