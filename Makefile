# Every target needs only Python 3.11 or later: the first one run makes .venv and installs into it.
# `lint` also needs Node.js 20.19 or later, whose npx fetches the JavaScript linter.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed

.PHONY: install figures docs test test-slow test-oldest test-model tabletop-check lint benchmarks

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

figures: $(INSTALLED)
	$(BIN)/spatialkit figures

# Rebuilds docs/generated, except the page that `benchmarks` writes.
DOCS_SCRIPTS := $(notdir $(basename $(wildcard docs/scripts/*_reference.py docs/scripts/*_gallery.py))) \
	baseline_scores confusion_tables

docs: $(INSTALLED)
	set -e; for name in $(DOCS_SCRIPTS); do $(BIN)/python -m docs.scripts.$$name; done

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

# The layers that everything else rests on.
test-quick: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup tests/core tests/records tests/metrics

test-slow: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --dist loadgroup -m slow

# The tests again, on the oldest release of each dependency that pyproject.toml allows.
OLDEST_BIN := $(BIN:.venv/%=.venv-oldest/%)

.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-oldest
	$(OLDEST_BIN)/python -m pip install --quiet uv
	$(OLDEST_BIN)/uv pip install --quiet --python $(OLDEST_BIN)/python --resolution lowest-direct \
		--requirement pyproject.toml --extra test --editable .
	touch $@

test-oldest: .venv-oldest/installed
	$(OLDEST_BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

# Small open models play in this process and through real servers. PyTorch gets an environment of its own.
MODEL_BIN := $(BIN:.venv/%=.venv-model/%)

.venv-model/installed: tests/model/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-model
	$(MODEL_BIN)/python -m pip install --quiet --requirement $< --editable ".[local,trl]"
	touch $@

test-model: .venv-model/installed
	$(MODEL_BIN)/pytest -m model --capture=no tests/model

# The scripted agents on seeds 0-49 of every tabletop task.
tabletop-check: $(INSTALLED)
	$(BIN)/python docs/scripts/tabletop_baselines.py $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python .ci/lint_scripts.py

benchmarks: $(INSTALLED)
	$(BIN)/python -m benchmarks.waits
