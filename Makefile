PYTHON ?= python3
BIN := .venv/bin
GAMES ?= 20
SEED ?= 0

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

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test .venv/lint: .venv/base
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch $@
