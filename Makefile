PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.lock

# The tests start Python thousands of times; without bytecode each start compiles everything.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test scenarios benchmark lint lock

demo: .venv/.runtime
	$(BIN)/gptodo-proof demo

quick: .venv/.dev
	$(BIN)/python -m pytest -n auto -m "not slow" $(ARGS)

test: .venv/.dev
	$(BIN)/python -m pytest -n auto $(ARGS)

scenarios: .venv/.dev
	$(BIN)/python tests/scenarios.py

benchmark: .venv/.dev
	$(BIN)/python benchmarks/speed.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/.dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml -o requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/.runtime
