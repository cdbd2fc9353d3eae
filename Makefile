PYTHON ?= python3
VENV := .venv
RUN := $(VENV)/bin/python
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))

.PHONY: demo notebook test test-browser bench pictures lint new-venv

demo: $(VENV)/has-package
	$(RUN) demos/xor.py
	$(RUN) demos/urgent_orders.py

notebook: $(VENV)/has-notebook
	$(RUN) -m jupyterlab docs/tour.ipynb --ServerApp.root_dir=.

test: $(VENV)/has-test
	$(RUN) -m pytest -q -n auto

# Needs chromium, pdftotext, and firefox-esr or firefox, on PATH.
test-browser: $(VENV)/has-test $(VENV)/has-ci $(VENV)/has-notebook
	$(RUN) -m pytest -q -m browser

bench: $(VENV)/has-bench
	$(RUN) benchmarks/scalars.py
	$(RUN) benchmarks/peers.py
	$(RUN) benchmarks/features.py
	$(RUN) benchmarks/homework.py

pictures: $(VENV)/has-package
	$(RUN) docs/redraw.py

lint: $(VENV)/has-test $(VENV)/has-ci
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy --strict

# An environment that works is kept. One with an old Python, or without pip, is made anew.
$(VENV)/has-package: setup.cfg $(RUN)
	@$(RUN) -c "import pip; $(NEW_ENOUGH)" 2>/dev/null || $(MAKE) --no-print-directory new-venv
	$(RUN) -m pip install --quiet --editable .
	touch $@

# has-test, has-notebook and their like each install that extra of setup.cfg.
$(VENV)/has-%: $(VENV)/has-package
	$(RUN) -m pip install --quiet --editable ".[$*]"
	touch $@

new-venv:
	@$(PYTHON) -c "$(NEW_ENOUGH)" || { \
	  echo "Expected Python 3.11 or newer, got: $$($(PYTHON) --version 2>&1)"; \
	  echo "Install a newer one and name it, as in: make demo PYTHON=python3.13"; exit 1; } >&2
	$(PYTHON) -m venv --clear $(VENV)

# If the environment's Python has been uninstalled, has-package is out of date.
$(RUN):
