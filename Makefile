PYTHON ?= python3
BIN := .venv/bin

.PHONY: test lint demo bench screenshots

test: .venv/.ready
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/.ready
	$(BIN)/python -m examples.demo

# Compiled first, as an installed package is, also where Python is told to write no bytecode.
bench: .venv/.ready
	$(BIN)/python -m compileall -q rltui parsers tui
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: .venv/.ready
	$(BIN)/python -m screenshots.render

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
