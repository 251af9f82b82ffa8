PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
PACKAGES := PYTHON=$(PYTHON) sh scripts/system-packages.sh
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal
export PATH := $(CURDIR)/$(BIN):$(PATH)
# The tests start thousands of Python processes, and each would compile its modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run quick test all-tests lint bench fuzz lock setup test-packages compiled-sandbox

run: setup  ## Set everything up, then run the conformance suite
	$(BIN)/agentboundary run scenarios

quick: lint  ## Lint, and the tests that start no other process
	$(PYTEST) --quiet --quick

test:  ## Lint, types, import rules and every test
	@$(MAKE) --no-print-directory --jobs 2 lint all-tests

all-tests: test-packages compiled-sandbox
	$(PYTEST)

lint: compiled-sandbox
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: test-packages compiled-sandbox  ## Measure everything and rewrite docs/performance.md
	$(BIN)/python -m benchmarks

fuzz: setup  ## Give each parser damaged input for FUZZ_SECONDS, from a new seed or FUZZ_SEED
	FUZZ_SECONDS=$(or $(FUZZ_SECONDS),20) $(BIN)/pytest -n 2 --timeout 0 tests/fuzzing

lock:  ## After changing the dependencies in pyproject.toml
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate --output-file requirements.lock

setup: .venv/installed .venv/pyfuse3
	@$(BIN)/python -m compileall -q -j 0 src

test-packages: | $(BIN)/uv
	@$(PACKAGES) test

compiled-sandbox: setup
	@test -e .venv/pyfuse3 || { echo "Lint and the tests cannot run without pyfuse3: see above." >&2; exit 1; }

$(BIN)/uv:
	@$(PACKAGES) run
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check $$(grep '^uv==' requirements.lock)

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	grep -v '^pyfuse3==' requirements.lock | $(INSTALL) --compile-bytecode --requirements -
	$(INSTALL) --no-deps --no-build-isolation --editable .
	@touch $@

# Everything but the sandbox works without it, so `make run` goes on where it cannot be compiled.
.venv/pyfuse3: .venv/installed
	@if $(PACKAGES) compiler; then \
		echo "Installing pyfuse3, which takes a minute to compile the first time."; \
		$(INSTALL) --constraints requirements.lock pyfuse3 && touch $@; \
	fi
