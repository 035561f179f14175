# The everyday commands. Each first installs the packages that it needs; CMake does the rest.
#
#   make train        train a policy over master actions; pass flags as ARGS="--seeds 5"
#   make build        build/acerlab, and build/acerlab-emulated, whose GPU is an emulator
#   make test         all tests, then the op tests again under the sanitizers
#   make lint         formatting and static checks
#   make gpu-bundle   one archive that checks and measures the CUDA path on a GPU machine

PRESET ?= default
RUNTIME ?= native
JOBS ?= $(shell nproc)
# The CUDA toolkit's installer leaves nvcc off the PATH.
export PATH := $(PATH):/usr/local/cuda/bin

PACKAGES := g++ cmake ninja-build libboost-context-dev libcli11-dev libcsv-dev libfmt-dev libgtest-dev libhwy-dev \
            librandom123-dev libsqlite3-dev libtomlplusplus-dev libutf8proc-dev nlohmann-json3-dev \
            $(if $(shell PATH="$(PATH)" command -v nvcc),,libthrust-dev)
LINTERS := clang-format clang-tidy git python3-venv shellcheck
BUILD := cmake --build --parallel $(JOBS) --preset

.PHONY: build train test lint gpu-bundle packages configure
.NOTPARALLEL:

build: configure
	@$(BUILD) $(PRESET) --target acerlab acerlab-emulated

train: configure
	@$(BUILD) $(PRESET) --target acerlab
	build/acerlab train $(ARGS)

test: configure
	@$(BUILD) $(PRESET)
	ctest --preset $(PRESET) --parallel $(JOBS)
	@cmake --preset sanitize >/dev/null
	@$(BUILD) sanitize
	ctest --preset sanitize --parallel $(JOBS)

lint: packages
	@cmake/install-packages $(LINTERS)
	@cmake --preset lint >/dev/null
	@JOBS=$(JOBS) .ci/lint

gpu-bundle: configure
	@$(BUILD) $(PRESET)
	@tests/gpu/pack $(RUNTIME)

configure: packages
	@cmake --preset $(PRESET) >/dev/null

packages:
	@cmake/install-packages $(PACKAGES)
