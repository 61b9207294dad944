PYTHON ?= python3
BIN = .venv/bin
OLDEST_TESTS ?= --ignore tests/browser --ignore tests/notebooks
# The browser and cluster tests mostly wait, so three workers keep two cores busy.
PARALLEL ?= --numprocesses 3 --dist loadgroup --no-loadscope-reorder

.PHONY: lab test lint test-oldest notebooks bench

lab: .venv/installed-tutorials
	$(BIN)/fim-magics --warm-up
	$(BIN)/jupyter lab --allow-root notebooks/01-quickstart.ipynb

# The tests start many processes, and each would compile the package's source again.
test: lint
	$(BIN)/python -m compileall -q fim_magics
	$(BIN)/pytest $(PARALLEL) --nbval --nbval-current-env fim_magics tests notebooks

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Colab's versions. Their widgets need an older front end, so the browser tests stay out.
test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest $(PARALLEL) $(OLDEST_TESTS)

.venv-oldest/installed: pyproject.toml tests/oldest.txt
	test -x .venv-oldest/bin/python || $(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/python -m pip install --quiet --constraint tests/oldest.txt --editable ".[test-core]"
	touch $@

notebooks: .venv/installed-tutorials
	$(BIN)/python notebooks/refresh.py

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks

.venv/installed-%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
