format: jb-book
root: index
chapters:
  - file: notebooks/maximum
