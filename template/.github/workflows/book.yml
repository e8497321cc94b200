name: Test and build the book

on: [push, pull_request]

permissions:
  contents: read

jobs:
  book:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "@PYTHON@"
      - run: pip install -r requirements.txt
      - run: pytest
      - run: reprolib book --backend numpy
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
