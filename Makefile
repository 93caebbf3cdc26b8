# For machines without ROS. On a robot, use colcon.
DISTRO ?= jazzy
VENV ?= .venv
# ROS tests spend much of their time waiting, so there is one more worker than cores.
WORKERS ?= $(shell echo $$(($$(nproc) + 1)))
BIN := $(VENV)/bin
RELEASED := evaluation/released

# A sourced ROS installation must not mix with the wheels.
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH
# The recipes read these from the environment, so that any file name stays text.
override VIDEO := $(value VIDEO)
override SEQUENCES := $(value SEQUENCES)
override DATA := $(value DATA)
override REID_MODEL := $(value REID_MODEL)
# ONNX Runtime would otherwise report to its maker.
export ORT_DISABLE_TELEMETRY := 1
export VIDEO ROI SEQUENCES DATA REID_MODEL PYTHON

.PHONY: setup demo test lint bench bench-node soak fit gate reference lock

setup: $(VENV)/.package

$(VENV)/.ros: tools/make-venv.sh tools/ros/$(DISTRO).lock $(shell find tools/messages -type f)
	@bash tools/make-venv.sh $(VENV) tools/ros/$(DISTRO).lock
	@touch $@

$(VENV)/.package: $(VENV)/.ros setup.py $(wildcard kcf_ros/core/native/*)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --reinstall -e .
	@touch $@

demo: setup
	@$(BIN)/python tools/demo.py --video="$$VIDEO" --roi="$$ROI"
	@test -n "$$VIDEO" || $(BIN)/python -m tools.corner

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal $(TESTS)

bench: setup
	$(BIN)/python -m benchmarks.speed "$$SEQUENCES"
	$(BIN)/python -m benchmarks.memory

bench-node: setup
	$(BIN)/python -m benchmarks.latency --reid-model="$$REID_MODEL"

soak: setup
	$(BIN)/python -m benchmarks.soak

fit: setup
	$(BIN)/python -m fitting collect "$$DATA" --reid-model="$$REID_MODEL"
	$(BIN)/python -m fitting train
	$(BIN)/python -m evaluation "$$DATA" $(RELEASED)/robust.jsonl robust --held-out out/fit/folds.json

gate: setup
	$(BIN)/python -m evaluation "$$DATA" $(RELEASED)/robust.jsonl robust --gate
	$(BIN)/python -m evaluation "$$DATA" $(RELEASED)/kcf.jsonl kcf --gate --quick --only plain
	test -z "$$KCF_MODEL_DIR" || \
	  $(BIN)/python -m evaluation "$$DATA" $(RELEASED)/assisted.jsonl assisted --gate

reference: setup
	$(BIN)/python tools/reference.py

lock: setup
	for distro in jazzy kilted; do \
	  $(BIN)/uv pip compile --quiet --universal --python-version 3.10 --no-header --no-annotate \
	    tools/ros/$$distro.in -o tools/ros/$$distro.lock; \
	done
