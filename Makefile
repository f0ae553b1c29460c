PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test test-fast test-llama docs lint bench

run: .venv/.app
	@$(BIN)/workbench

test: .venv/.dev
	$(BIN)/pytest

test-fast: .venv/.dev
	$(BIN)/pytest -m 'not slow' --numprocesses auto --maxprocesses 8 --dist worksteal

# Needs llama.cpp's llama-server, on PATH or named by LLAMA_SERVER.
test-llama: .venv/.dev
	$(BIN)/pytest tests/llama_cpp

docs: .venv/.dev
	$(BIN)/python -m tests.manual

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/.app
