# The everyday commands. Each first installs the packages that it needs; CMake does the rest.
#
#   make train        train a policy over master actions; pass flags as ARGS="--seeds 5"
#   make build        build/acerlab, and build/acerlab-emulated, whose GPU is an emulator
#   make test         the C++ and Python tests, ruff and mypy
#   make sanitize     the tests of the ops, rl and lab under ASan and UBSan, and the threaded ones under TSan
#   make test-long    many more random graphs, the tests that need PyTorch or Stable-Baselines3, and installs with pip
#   make bench        time the update beside PyTorch's and JAX's; pass workload files or flags as ARGS
#   make reproduce    run every study of experiments/, and draw its report; DOMAINS=FOLDER takes PyDial's domains
#   make fuzz         libFuzzer on each parser, for FUZZ_SECONDS each
#   make settings-doc write docs/settings.md from the declarations of the settings
#   make lint         formatting and static checks
#   make kernel-counts  the instructions of each CUDA kernel, and the bytes that an update moves; needs no GPU
#   make toolkits     build with nvcc 12.0 and 13.0, for consumer cards too; needs micromamba and no GPU
#   make gpu-bundle   one archive that checks and measures the CUDA path on a GPU machine

PRESET ?= default
RUNTIME ?= native
FUZZ_SECONDS ?= 60
# From this version on clang-tidy skips system headers, which took most of its time. The sanitizers and the fuzzer
# take the same clang, which compiles instrumented code faster than g++ does.
LLVM ?= 22
JOBS ?= $(shell nproc)
# An interpreter that has the packages of bench/peers/requirements.txt; by default `make bench` installs them here.
PYTHON ?= build/peers/bin/python
# The CUDA toolkit's installer leaves nvcc off the PATH.
export PATH := $(PATH):/usr/local/cuda/bin

PACKAGES := g++ cmake ninja-build libcli11-dev libcsv-dev libeigen3-dev libfmt-dev libhwy-dev librandom123-dev \
            libsqlite3-dev libtbb-dev libtomlplusplus-dev libutf8proc-dev nlohmann-json3-dev zlib1g-dev
TEST_PACKAGES := libbenchmark-dev libboost-context-dev libgtest-dev
MPI := libopenmpi-dev openmpi-bin
LINTERS := clang-format clang-tidy-$(LLVM) libclang-rt-$(LLVM)-dev shellcheck
# The llvm package has the symbolizer, which puts files and lines in a sanitizer's report.
CLANG := clang-$(LLVM) libclang-rt-$(LLVM)-dev llvm-$(LLVM)
# Without --fresh, CMake would drop a preset's sanitizers from a folder that another compiler had built.
WITH_CLANG := --fresh -DCMAKE_CXX_COMPILER=clang++-$(LLVM)
BUILD := cmake --build --parallel $(JOBS) --preset
# The Python that the module is built for, and tested and linted with.
VENV := build/venv
WITH_PYTHON := -DACERLAB_PYTHON=ON "-DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python"

.PHONY: build train test sanitize test-long bench reproduce fuzz lint settings-doc kernel-counts toolkits gpu-bundle packages mpi configure
.NOTPARALLEL:

build: mpi configure
	@$(BUILD) $(PRESET) --target acerlab acerlab-emulated

# It keeps the configuration that build/ has. A first build is for this machine alone, unless PRESET is given.
train: $(if $(filter file,$(origin PRESET)),build/build.ninja,configure)
	@$(BUILD) $(PRESET) --target acerlab
	build/acerlab train $(ARGS)

test: packages mpi $(VENV)/installed
	@cmake/install-packages graphviz
	@cmake --preset $(PRESET) $(WITH_PYTHON) >/dev/null
	@$(BUILD) $(PRESET)
	ctest --preset $(PRESET) --parallel $(JOBS)
	@.ci/lint-python
	$(VENV)/bin/pytest --quiet --numprocesses $(JOBS)

sanitize: packages
	@cmake/install-packages $(CLANG) lld
	@cmake --preset sanitize $(WITH_CLANG) >/dev/null
	@$(BUILD) sanitize
	ctest --preset sanitize --parallel $(JOBS)
	@cmake --preset threads $(WITH_CLANG) >/dev/null
	@$(BUILD) threads
	ctest --preset threads --parallel $(JOBS)

test-long: packages $(VENV)/installed
	@cmake/install-packages ccache
	@echo "Installing PyTorch, which takes some gigabytes, into $(VENV)"
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement tests/python/long/requirements.txt
	@cmake --preset $(PRESET) $(WITH_PYTHON) >/dev/null
	@$(BUILD) $(PRESET) --target acerlab acerlab_python engine_tests
	ACERLAB_RANDOM_GRAPHS=5000 build/engine_tests --gtest_brief=1 --gtest_filter='Graphs.Fused*/cpu*'
	$(VENV)/bin/pytest -rP tests/python/long

$(VENV)/installed: .ci/requirements.txt
	@cmake/install-packages git python3-venv python3-dev
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	@touch $@

bench: configure $(if $(filter build/peers/%,$(PYTHON)),build/peers/installed)
	@$(BUILD) $(PRESET) --target acerlab kernel_benchmarks
	$(PYTHON) bench/peers/compare.py build/acerlab $(ARGS)

build/peers/installed: bench/peers/requirements.txt
	@cmake/install-packages python3-venv python3-dev
	@echo "Installing PyTorch and JAX, which take some gigabytes, into build/peers"
	python3 -m venv build/peers
	build/peers/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

reproduce: packages $(VENV)/installed
	@cmake --preset $(PRESET) $(WITH_PYTHON) >/dev/null
	@$(BUILD) $(PRESET) --target acerlab acerlab_python
	PYTHONPATH=build/python $(VENV)/bin/python experiments/reproduce.py $(if $(DOMAINS),--domains "$(DOMAINS)") $(ARGS)

fuzz: packages
	@cmake/install-packages $(CLANG)
	@cmake --preset fuzz $(WITH_CLANG) >/dev/null
	@$(BUILD) fuzz
	cd build/fuzz && for parser in safetensors graph acts table ontology; do \
	  PARSER=$$parser ./fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
	    corpus/$$parser || exit; done

lint: packages mpi $(VENV)/installed
	@cmake/install-packages $(LINTERS)
	@cmake --preset lint $(WITH_PYTHON) >/dev/null
	@JOBS=$(JOBS) LLVM=$(LLVM) .ci/lint

settings-doc: packages $(VENV)/installed
	@cmake --preset $(PRESET) $(WITH_PYTHON) >/dev/null
	@$(BUILD) $(PRESET) --target acerlab_python
	PYTHONPATH=build/python $(VENV)/bin/python docs/settings.py

kernel-counts: configure $(VENV)/installed
	@$(BUILD) $(PRESET) --target acerlab traffic
	$(VENV)/bin/python bench/sass.py build/acerlab
	build/traffic $(ARGS)

toolkits: packages
	@JOBS=$(JOBS) tests/gpu/toolkits

gpu-bundle: configure
	@$(BUILD) $(PRESET)
	@cmake/install-packages xz-utils
	@tests/gpu/pack $(RUNTIME)

build/build.ninja:
	@cmake/install-packages $(PACKAGES)
	@cmake/configure-for-this-gpu

configure: packages
	@cmake --preset $(PRESET) >/dev/null

mpi:
	@cmake/install-packages $(MPI)

packages:
	@cmake/install-packages $(PACKAGES) $(TEST_PACKAGES)
