# Every target needs only Python 3.11 or later: the first one run makes .venv and installs into it.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed

.PHONY: install figures test test-slow lint benchmarks

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

figures: $(INSTALLED)
	$(BIN)/spatialkit figures

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

test-slow: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(INSTALLED)
	set -e; for script in $(filter-out benchmarks/measure.py,$(wildcard benchmarks/*.py)); do $(BIN)/python $$script; done
