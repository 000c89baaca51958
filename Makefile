PYTHON ?= python3
BIN := .venv/bin

.PHONY: solve test test-slow lint

solve: .venv/base
	$(BIN)/python scripts/solve_kalah.py

test: .venv/test
	$(BIN)/pytest -n auto

test-slow: .venv/test
	$(BIN)/pytest -m slow

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test .venv/lint: .venv/base
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch $@
