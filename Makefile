PYTHON ?= python3
BIN := .venv/bin
GAMES ?= 20
SEED ?= 0

is_recent = $(shell $(1) -c 'import sys; assert sys.version_info >= (3, 11)' 2>/dev/null && echo yes)
TOO_OLD = $(PYTHON) is not Python 3.11 or later. Name one that is, as in: make solve PYTHON=python3.12

.PHONY: solve test test-slow test-generated lint

solve: .venv/base
	$(BIN)/python scripts/solve_kalah.py

test: .venv/test
	$(BIN)/pytest -n auto

test-slow: .venv/test
	$(BIN)/pytest -m slow

test-generated: .venv/base
	PYTHONPATH=tests $(BIN)/python -m generated --games $(GAMES) --seed $(SEED) $(if $(JOBS),--jobs $(JOBS))

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# A .venv that an old Python made would keep that Python, so it is cleared.
# pip writes no bytecode for an editable package, and Python may have been told not to.
.venv/base: pyproject.toml
	$(if $(call is_recent,$(PYTHON)),,$(error $(TOO_OLD)))
	$(PYTHON) -m venv $(if $(call is_recent,$(BIN)/python),,--clear) .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q solver games
	touch $@

.venv/test .venv/lint: .venv/base
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch $@
