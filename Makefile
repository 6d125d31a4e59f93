# Each target sets up .venv first. With ROS sourced it uses that ROS, else the wheels of ROS_WHEELS.
# Beside ROS, only its own Python will do.
PYTHON ?= $(or $(if $(ROS_DISTRO),,$(shell command -v python$(file < .python-version))),python3)
ROS_WHEELS ?= jazzy
OUT ?= out/demo-$(shell date +%Y%m%d-%H%M%S)
BIN := .venv/bin

.PHONY: setup demo test docs
setup: .venv/installed

.venv/installed: setup.py
ifdef ROS_DISTRO
	test -d .venv || $(PYTHON) -m venv --system-site-packages .venv
	$(BIN)/python -m pip install -e ".[test]" \
		"numpy==$$($(BIN)/python -c 'import numpy; print(numpy.__version__)')"
else
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e ".[test,$(ROS_WHEELS)]"
endif
# TrackEval asks for a second OpenCV and a newer NumPy, and needs neither.
	$(BIN)/python -m pip install --no-deps trackeval tabulate
	touch .venv/COLCON_IGNORE $@

demo: setup
	$(BIN)/pedseg replay $(if $(INPUT),"$(INPUT)") --out "$(OUT)"
ifndef INPUT
	$(BIN)/pedseg run encounter:1 encounter:2 --out "$(OUT)/close-calls"
endif
	$(BIN)/pedseg report "$(OUT)" --out "$(OUT)/report"

test: setup
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/python -m pytest

# Rewrites config/pedseg.yaml and the tables of docs/nodes.md from the settings' declarations.
docs: setup
	$(BIN)/python -m pedseg_ros.nodes.support.reference
