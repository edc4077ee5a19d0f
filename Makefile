PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# Two processes of one thread each: most tests are too small to use a second thread.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile
DEMO := work_dirs/demo

# Or each process that a test starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo docs lint quick test

install: .venv/installed

.venv/installed: pyproject.toml .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
# mmcv asks for the OpenCV that needs libGL, which slim servers lack. This one takes its place.
	$(BIN)/pip install --quiet --force-reinstall --no-deps opencv-python-headless
	touch $@

demo: install
	$(BIN)/mmdpd sweep iim_demo dpd_demo --out $(DEMO)
	$(BIN)/mmdpd test dpd_demo $(DEMO)/runs/dpd_demo/seed_0/last.pth --targets night \
		--out $(DEMO)/night.json --show-dir $(DEMO)/pictures > /dev/null
	@echo "The tables are in $(DEMO)/tables.md. Look at $(DEMO)/pictures/night/0.jpg."

docs: install
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

quick: install
	$(PYTEST) -m "not slow"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: install
	$(MAKE) --jobs 2 lint docs
	$(PYTEST)
