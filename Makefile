PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: book test test-units test-notebooks test-fast test-device lint baselines bench pins

book: .venv/.book
	$(BIN)/reprolib book $(OPTIONS)

# Side by side, since each half has long stretches on one core. The notebooks end later, so the
# unit tests give way to them.
test: lint
	$(MAKE) --jobs 2 test-units test-notebooks

test-units: .venv/.test
	nice -n 5 $(BIN)/pytest -q -m "not notebooks and not device" -n auto --dist worksteal

test-notebooks: .venv/.test
	$(BIN)/pytest -q -m notebooks

test-fast: lint
	$(BIN)/pytest -q -m "not notebooks and not device and not slow" -n auto --dist worksteal

test-device: .venv/.test
	$(BIN)/pytest -q -m device -n auto

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

baselines: .venv/.test
	$(BIN)/pytest -q tests/book/test_regressions.py --regen-all -k "$(ONLY)"

bench: | $(BIN)/python
	$(INSTALL) ".[bench]"
	$(BIN)/python -m benchmarks peers
	$(BIN)/python -m benchmarks scale

pins: .venv/.test
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra test --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"reprolib needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.book: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test]"
	@touch $@ .venv/.book
