# `make help` lists the targets. Each sets up what it needs and writes only under _build/ and .venv/,
# except `promote`.

PYTHON ?= $(shell command -v python3.11 || echo python3)
SCALE ?= quick
RESULTS ?= results
OUT ?= _build/preview
PORT ?= 8000

# An activated conda environment, other than base, is used as it is. Otherwise .venv, with every
# version pinned.
ifneq ($(filter-out base,$(if $(CONDA_PREFIX),$(CONDA_DEFAULT_ENV))),)
ENV := $(CONDA_PREFIX)
PINS := /dev/null
else
ENV := .venv
PINS := constraints.txt
endif
PY := $(ENV)/bin/python
BOOK := $(PY) -m lengen_book.site
READY := $(ENV)/.lengen-$(firstword $(shell pwd | cksum))
export PATH := $(abspath $(ENV))/bin:$(PATH)
export JUPYTER_PREFER_ENV_PATH := 1

.PHONY: help setup reproduce book preview promote test lint mutants bench lab serve pins clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

setup: $(READY) ## Install everything; TORCH_INDEX=URL chooses a CPU or CUDA build of PyTorch

$(PY):
	@$(PYTHON) -c 'import sys; sys.version_info[:2] == (3, 11) or sys.exit("The pinned versions need Python 3.11: set PYTHON=/path/to/python3.11, or use environment.yml.")'
	$(PYTHON) -m venv $(ENV)

# A PyTorch that is already installed is pinned at its own version, so pip cannot replace it.
$(READY): pyproject.toml constraints.txt | $(PY)
	@{ sed '/^torch==/d' $(PINS); \
	   $(PY) -c 'from importlib.metadata import version; print("torch==" + version("torch"))' \
	   2>/dev/null || grep '^torch==' constraints.txt; } > $@.pins
	$(if $(TORCH_INDEX),$(PY) -m pip install --quiet --no-deps -c $@.pins --index-url $(TORCH_INDEX) torch)
	$(PY) -m pip install --quiet -c $@.pins -e '.[book,cluster,dev]'
	@mv $@.pins $@

reproduce: $(READY) ## Execute every chapter afresh and build the book; SCALE=paper for all seeds, SCALE=tables for the papers' own, SCHEDULER=ADDRESS for Dask
	$(BOOK) reproduce --scale $(SCALE) --scheduler '$(SCHEDULER)'

book: $(READY) ## Build _build/html from results/; fails if a chapter has to train or compute a table
	$(BOOK) build --results $(RESULTS)

preview: $(READY) ## Build PAGES="puzzle manual/verify" into OUT and take screenshots (needs Chromium)
	$(BOOK) build --results $(RESULTS) --out $(OUT) --pages '$(PAGES)'
	@rm -rf $(OUT)/screenshots
	-$(PY) .ci/check_site.py $(OUT)/html --screenshots $(OUT)/screenshots

promote: $(READY) ## Replace results/ by the finished run of `make reproduce SCALE=paper`
	$(BOOK) promote

test: $(READY) ## Run the tests
	$(PY) -m pytest

lint: $(READY) ## Run ruff and mypy
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy

mutants: $(READY) ## Mutate the checker; fails unless each mutant fails a test or is explained
	rm -rf _build/mutants
	$(ENV)/bin/mutmut run
	$(PY) tests/checker/survivors.py

bench: $(READY) ## Run every benchmark
	@for script in benchmarks/*.py; do echo "== $$script"; $(PY) $$script || exit; done

lab: $(READY) ## Open the notebooks in JupyterLab
	$(PY) -m jupyterlab --allow-root notebooks

serve: | $(PY) ## Serve the book at http://127.0.0.1:8000, building it if there is none
	@test -d _build/html || $(MAKE) book
	$(PY) -m http.server $(PORT) --bind 127.0.0.1 --directory _build/html

pins: ## Rewrite constraints.txt from the versions in .venv
	{ echo '# The versions that `make` installs on Python 3.11; `make pins` rewrites them.'; \
	  .venv/bin/python -m pip freeze --exclude-editable | sed 's/+.*//'; } > constraints.txt

clean: ## Remove what was built, except a paper-scale run
	rm -rf $(filter-out _build/paper,$(wildcard _build/*)) build dist
