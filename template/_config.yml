title: A companion to my paper
author: its authors
exclude_patterns: [_build, .venv, .git]

# With an address here, each notebook's page gets Binder and Colab buttons.
repository:
  url: ""
  branch: main

# The paper's references, for \cite.
# bibtex_bibfiles: [paper/references.bib]

sphinx:
  extra_extensions: [reprolib.suite.sphinxext]
  config:
    # The address of each paper's PDF, under the prefix of its ids, as in {paper: "https://..."}.
    reprolib_papers: {}
    # A LaTeX file whose macros the book's formulas may use.
    # reprolib_macros: paper/macros.tex
