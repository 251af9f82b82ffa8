PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test lint bench fuzz lock setup test-tools

run: setup  ## Set everything up, then run the conformance suite
	$(BIN)/agentboundary run scenarios

test: test-tools lint  ## Lint, types, import rules and tests
	$(BIN)/pytest -n 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: test-tools  ## Measure everything and rewrite docs/performance.md
	$(BIN)/python -m benchmarks

fuzz: setup  ## Give each parser damaged input for FUZZ_SECONDS, from a new seed or FUZZ_SEED
	FUZZ_SECONDS=$(or $(FUZZ_SECONDS),20) $(BIN)/pytest -n 2 --timeout 0 tests/fuzzing

lock:  ## After changing the dependencies in pyproject.toml
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate --output-file requirements.lock

setup: .venv/installed
	@$(BIN)/python -m compileall -q src

test-tools: setup
	@PYTHON=$(PYTHON) sh scripts/system-packages.sh test

.venv/installed: pyproject.toml requirements.lock
	@PYTHON=$(PYTHON) sh scripts/system-packages.sh run
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check $$(grep '^uv==' requirements.lock)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirements requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	touch $@
