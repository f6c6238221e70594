PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint bench validate

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	touch $@

demo: install
	$(BIN)/mirdist demo

test: install
	$(BIN)/python -m pytest -n auto

lint: install
	$(BIN)/python -m pip install --quiet --editable ".[lint]"
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Both need Linux and root, since they make network namespaces.
.PHONY: cluster-test hub-test iproute2

iproute2:
	command -v ip || apt-get install --yes iproute2

cluster-test: install iproute2
	$(BIN)/python -m pip install --quiet --editable ".[s3]"
	command -v weed || test -x $(VENV)/seaweedfs/bin/weed || \
		micromamba create --yes --quiet --prefix $(abspath $(VENV))/seaweedfs --channel conda-forge seaweedfs
	PATH="$$PATH:$(abspath $(VENV))/seaweedfs/bin" $(BIN)/python -m pytest checks/cluster

hub-test: iproute2
	$(PYTHON) -m venv $(VENV)-hub
	$(VENV)-hub/bin/python -m pip install --quiet --editable . pytest "jupyterhub>=5.3" jupyter-server \
		ipykernel configurable-http-proxy dask-gateway "dask-gateway-server[local]" websocket-client
	$(VENV)-hub/bin/python -m pytest checks/hub
