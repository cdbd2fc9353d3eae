PYTHON ?= python3
VENV := .venv
RUN := $(VENV)/bin/python

.PHONY: demo test test-browser bench pictures lint

demo: $(VENV)/has-package
	$(RUN) demos/xor.py
	$(RUN) demos/urgent_orders.py

test: $(VENV)/has-test
	$(RUN) -m pytest -q -n auto

# Needs a chromium on PATH.
test-browser: $(VENV)/has-test $(VENV)/has-ci
	$(RUN) -m pytest -q -m browser

bench: $(VENV)/has-bench
	$(RUN) benchmarks/peers.py
	$(RUN) benchmarks/features.py

pictures: $(VENV)/has-package
	$(RUN) docs/redraw.py

lint: $(VENV)/has-test $(VENV)/has-ci
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy --strict

$(VENV)/has-package: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(RUN) -m pip install --quiet --editable .
	touch $@

# has-test, has-ci and has-bench each install that extra of setup.cfg.
$(VENV)/has-%: $(VENV)/has-package
	$(RUN) -m pip install --quiet --editable ".[$*]"
	touch $@
