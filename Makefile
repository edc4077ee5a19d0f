PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
DEMO := work_dirs/dpd_demo

.PHONY: install demo quick test

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pip install --quiet --editable ".[dev]"
# mmcv asks for the OpenCV that needs libGL, which slim servers lack. This one takes its place.
	$(BIN)/pip install --quiet --force-reinstall --no-deps opencv-python-headless
	touch $@

demo: install
	$(BIN)/mmdpd train dpd_demo --work-dir $(DEMO)
	$(BIN)/mmdpd test dpd_demo $(DEMO)/best.pth --work-dir $(DEMO) --show-dir $(DEMO)/pictures \
		> $(DEMO)/scores.md
	@cat $(DEMO)/scores.md
	@echo "The table is in $(DEMO)/scores.md. Look at $(DEMO)/pictures/night/0.jpg."

quick: install
	$(BIN)/pytest -m "not slow"

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest
