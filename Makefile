PYTHON ?= python3
BIN = .venv/bin
BENCHMARKS = mining shapes reading rules analysis explorer streaming

.PHONY: lab test lint test-oldest bench

lab: .venv/installed-tutorials
	$(BIN)/jupyter lab notebooks/01-quickstart.ipynb

test: lint
	$(BIN)/pytest --nbval --nbval-current-env tests notebooks

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit 1; done

.venv/installed-%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
