PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PROTOC = $(BIN)/python -m grpc_tools.protoc -I protos protos/lookalike/v1/lookalike.proto \
	--plugin=$(BIN)/protoc-gen-mypy --plugin=$(BIN)/protoc-gen-mypy_grpc \
	--python_out=$(1) --grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet,only_sync:$(1)

.PHONY: demo test floors lint format stubs benchmark

demo: $(VENV)/installed
	$(BIN)/lookalike demo

test: lint
	$(BIN)/pytest

floors:
	$(PYTHON) -m venv build/floors
	build/floors/bin/pip install --quiet uv
	build/floors/bin/uv pip install --quiet --python build/floors --resolution lowest-direct --editable ".[dev]"
	build/floors/bin/pytest

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	mkdir -p build/stubs && $(call PROTOC,build/stubs)
	diff -r -x __init__.py -x __pycache__ build/stubs/lookalike/v1 src/lookalike/v1

format: $(VENV)/installed-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/buf format --write

stubs: $(VENV)/installed-dev
	$(call PROTOC,src)

benchmark: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.search

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/installed
