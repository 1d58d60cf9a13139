PYTHON ?= python3
SEED ?= 0
PIP_FLAGS ?=
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: setup test lint mypy pytest docs demo

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("fieldgym needs Python 3.11 or newer: make PYTHON=python3.11 ...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_FLAGS) -c constraints.txt -e ".[train,bags,meshes,data,ray,onnx,teleop,docs,dev]"
	touch $@

test: lint
	@$(MAKE) --no-print-directory -j2 pytest mypy docs

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

mypy: setup
	$(BIN)/mypy

pytest: setup
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

docs: setup
	$(BIN)/python docs/make_reference.py --check
	$(BIN)/python docs/make_site.py

demo: setup
	$(BIN)/python -m fieldgym.viewing.gl
	$(BIN)/fieldgym train PlugInsert-v1 --seed $(SEED) --steps 800000 --out $(DEMO)
	$(BIN)/fieldgym eval PlugInsert-v1 --policy $(DEMO) --episodes 100 --report $(DEMO)/report \
		--beside proportional,admittance,coupled,scripted,oracle
	$(BIN)/fieldgym video PlugInsert-v1 --policy $(DEMO) --fps 10 --out $(DEMO)/video.mp4
	@echo "Learning curve: $(DEMO)/curve.png. Report: $(DEMO)/report/report.html"
