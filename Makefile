PYTHON ?= python3
# Name a build to choose one, such as TORCH=torch==2.13.0.
TORCH ?= torch>=2.11
BIN := .venv/bin
CUDA_MAJOR = $(shell $(BIN)/python -c 'import torch; print(str(torch.version.cuda).split(".")[0])')

.PHONY: sweep test lint check-wheel check-gpu

sweep: .venv/installed
	$(BIN)/spectaxon train -m experiment=iue_sweep

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel:
	PYTHON='$(PYTHON)' TORCH='$(TORCH)' bash scripts/check_wheel.sh

check-gpu: .venv/installed-dev
	@$(BIN)/python -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "torch finds no CUDA GPU")'
	$(BIN)/pip install --quiet 'jax[cuda$(CUDA_MAJOR)]'
	$(BIN)/pytest -m cuda
	$(BIN)/python scripts/benchmark.py --device cuda

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)' --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
