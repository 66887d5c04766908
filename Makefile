# Each target sets up what it needs in .venv. Only Python 3.11 or later and a C compiler are needed.
PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(shell grep -rlx 'import cython' src --include='*.py') $(shell find src -name '*.pxd')

.PHONY: run demo test lint bench papers fuzz installs deb clean

run: .venv/installed ## learn HAM and SPAM, then judge MAIL; by default the bundled examples
	@$(BIN)/python examples/tour.py "$(HAM)" "$(SPAM)" "$(MAIL_GIVEN)"

# Shells export a MAIL of their own, so only one on make's command line counts.
MAIL_GIVEN := $(if $(filter command line,$(origin MAIL)),$(MAIL))

demo: .venv/console ## open the console on the bundled examples
	@$(BIN)/python examples/demo.py --open $(ARGS)

test: .venv/developing
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

bench: .venv/developing ## accuracy and speed beside the peers; rewrites docs/results.md
	$(BIN)/python -m benchmarks $(ARGS)

papers: .venv/developing ## both papers' experiments; rewrites docs/papers.md
	$(BIN)/python -m benchmarks.papers $(ARGS)

fuzz: .venv/developing ## an hour of fuzzing the parsers
	$(BIN)/python -m fuzz $(ARGS)

installs: .venv/developing ## install in every way on each Python, outside the checkout
	$(BIN)/python tests/installs.py python3.11 python3.12 python3.13 python3.14

deb: ## a Debian package in dist/, for this machine's release
	@echo "Compiling hamwise and packing it; this takes a few minutes."
	/usr/bin/python3 deb/build.py

clean:
	rm -rf .venv build dist src/*.egg-info
	find src -name '*.so' -delete

# An older pip writes a launcher that imports `re`, which slows each delivery by a tenth.
$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --upgrade pip

.venv/installed: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	@echo "Compiling and installing hamwise in .venv; this takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@$(BIN)/python -m compileall -q src
	@touch $@

# pip asks the installed hamwise what this extra needs, and so compiles nothing again.
.venv/console: .venv/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check 'hamwise[web]'
	@touch $@

.venv/developing: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	@echo "Compiling hamwise and installing its tools in .venv; this takes a few minutes."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	@$(BIN)/python -m compileall -q src
	@touch .venv/installed .venv/console $@
