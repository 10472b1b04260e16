# The front door. The build itself is CMake's: cmake -B build && cmake --build build.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
DEMO_FLAGS ?=
BENCH_FLAGS ?=
FUZZ_FLAGS ?=
PREFIX ?= /usr/local
PEERS ?= $(or $(JEBENA_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jebena)/peers
export JEBENA_BIN := $(abspath $(BUILD))/bin

# $(call configure,ON|OFF): with or without the tests. A folder that was configured before keeps its generator.
configure = cmake -S . -B $(BUILD) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja) --log-level=WARNING \
	-DJEBENA_TESTS=$(1) $(CMAKE_FLAGS)

.PHONY: help demo build programs install deb wheel test test-peers sanitize sanitize-quick sanitize-threads fuzz lint docs bench gpu-check gpu-kit clean
.NOTPARALLEL:

help:
	@echo "make demo       Train and score a recogniser on 24 minutes of speech from Debian's packages"
	@echo "make programs   Build the programs, into $(BUILD)/bin"
	@echo "make install    Install under PREFIX=$(PREFIX), with only jebena in its bin/"
	@echo "make deb        Make a Debian package, in $(BUILD)"
	@echo "make wheel      Make the Python package, with the libraries that it needs, in $(BUILD)/wheel"
	@echo "make build      Build the programs and the tests"
	@echo "make test       Run the tests, and say which skipped"
	@echo "make test-peers Install Vosk, ONNX Runtime, kaldiio, Lhotse, pympi and TensorBoard, and run them on our files"
	@echo "make sanitize   Run them under the address and undefined-behaviour sanitizers, in $(BUILD)-sanitize"
	@echo "make sanitize-quick    Run the unit tests under those, and each fuzz target for some seconds, in $(BUILD)-fuzz"
	@echo "make sanitize-threads  Run the C interface's tests under the thread sanitizer, in $(BUILD)-threads"
	@echo "make fuzz       Fuzz each parser for ten minutes, in $(BUILD)-fuzz"
	@echo "make lint       Check the layout and style of the C++ and the shell scripts"
	@echo "make docs       Write docs/programs.md from the programs' --help"
	@echo "make bench      Measure speed and memory beside Kaldi and PyTorch"
	@echo "make gpu-check  Build $(BUILD)/gpu-check, which tests and times a GPU, and run it if there is one"
	@echo "make gpu-kit    Pack $(BUILD)/gpu-kit.tar.xz, which does that and more on a machine that has only a driver"
	@echo "make clean      Remove what was built"
	@echo "Each first installs the Debian or Ubuntu packages that it needs and that are missing."

programs:
	@tools/install_packages.sh build
	@test -f $(BUILD)/CMakeCache.txt -a -z "$(CMAKE_FLAGS)" -a -f $(BUILD)/cmake_install.cmake || $(call configure,OFF)
	@cmake --build $(BUILD) --parallel $(JOBS) --target programs

build:
	@tools/install_packages.sh build test
	@$(call configure,ON)
	@cmake --build $(BUILD) --parallel $(JOBS)

install: programs
	cmake --install $(BUILD) --prefix "$(PREFIX)" >/dev/null
	@echo "Installed $(PREFIX)/bin/jebena"

deb: programs
	@tools/install_packages.sh deb
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

wheel:
	@tools/install_packages.sh build wheel
	tools/make_wheel.sh $(BUILD)/wheel

demo: programs
	@tools/install_packages.sh --lists
	egs/prompts/run.sh $(DEMO_FLAGS)

test: build
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure; status=$$?; \
		tools/count_skips.sh $(BUILD)/Testing/Temporary/LastTest.log; exit $$status

test-peers: build
	@tools/install_packages.sh test
	tools/install_peers.sh $(PEERS)
	JEBENA_PEERS=$(PEERS) JEBENA_TORCH=$(PEERS) bats --print-output-on-failure tests/peers tests/interop/onnx.bats tests/interop/tensorboard.bats

# A finding must not pass for the status 1 of a refusal, which many tests expect.
sanitize sanitize-quick: export ASAN_OPTIONS = exitcode=86
sanitize sanitize-quick: export UBSAN_OPTIONS = exitcode=86:print_stacktrace=1
sanitize:
	$(MAKE) test BUILD=$(BUILD)-sanitize CMAKE_FLAGS="$(CMAKE_FLAGS) -DJEBENA_SANITIZE=ON"

# The fuzzer's build has the sanitizers too, which saves another.
sanitize-quick:
	$(MAKE) fuzz FUZZ_FLAGS="--seconds 3 --seed 1 --jobs $(JOBS)"
	@cmake --build $(BUILD)-fuzz --parallel $(JOBS) --target unit-tests
	ctest --test-dir $(BUILD)-fuzz --parallel $(JOBS) --output-on-failure -R ^unit/

sanitize-threads: build
	@cmake -S . -B $(BUILD)-threads -G Ninja --log-level=WARNING -DJEBENA_SANITIZE_THREADS=ON -DJEBENA_CUDA=OFF
	@cmake --build $(BUILD)-threads --parallel $(JOBS) --target api-probe
	JEBENA_API_PROBE=$(abspath $(BUILD))-threads/tests/api-probe bats --print-output-on-failure --filter '^C:' tests/programs/api.bats

fuzz: programs
	@tools/install_packages.sh test fuzz
	@CXX=clang++ cmake -S . -B $(BUILD)-fuzz -G Ninja --log-level=WARNING -DJEBENA_FUZZ=ON -DJEBENA_CUDA=OFF
	@cmake --build $(BUILD)-fuzz --parallel $(JOBS) --target fuzz
	tests/fuzz/run.sh --build $(BUILD)-fuzz $(FUZZ_FLAGS)

lint:
	@tools/install_packages.sh build test lint
	@$(call configure,ON)
	tools/lint.sh --build $(BUILD) --jobs $(JOBS)

docs: programs
	tools/program_reference.sh >$(BUILD)/programs.md
	mv $(BUILD)/programs.md docs/programs.md

bench: build
	@tools/install_packages.sh bench
	tests/bench/run.sh $(BENCH_FLAGS)

gpu-check:
	@tools/install_packages.sh build test
	@$(call configure,ON)
	@cmake --build $(BUILD) --parallel $(JOBS) --target gpu-check
	@if test -e /dev/nvidiactl; then $(BUILD)/gpu-check; else echo "No GPU here; 'make gpu-kit' packs for another machine"; fi

gpu-kit:
	@tools/install_packages.sh --lists build test
	@$(call configure,ON)
	@cmake --build $(BUILD) --parallel $(JOBS) --target gpu-check programs
	tests/gpu_kit/pack.sh $(BUILD) $(BUILD)/gpu-kit.tar.xz

clean:
	cmake --build $(BUILD) --target clean
