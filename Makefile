# Short commands for building and testing, which docs/testing.md lists. CMake does the building:
# BUILD names its folder, and CMAKE_FLAGS adds options.
BUILD ?= build
INSTRUMENTED ?= $(BUILD)-instrumented
PREFIX ?= /usr/local
KIT_ARCH ?= sm_80,sm_90,gfx90a,gfx942,cpu
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

# Lighter refuses a driver from a folder that everyone can write.
configure = umask 022 && cmake -S . -B "$(BUILD)" --log-level=WARNING $(1) \
  -DLIGHTER_SANITIZE=$(SANITIZE) -DLIGHTER_COVERAGE=$(COVERAGE) $(CMAKE_FLAGS)
compile = umask 022 && cmake --build "$(BUILD)" --parallel $(JOBS) $(1)
ctest = ctest --parallel $(JOBS) --output-on-failure --no-tests=error
# gcc 12's sanitizers cannot start where the kernel randomises addresses widely.
launcher = $(if $(SANITIZE),$(shell setarch -R true 2>/dev/null && echo setarch -R))

.PHONY: all install package kit demo bench test test-asan test-tsan coverage fuzz generate test-compilers lint clean

all:
	@$(call configure,-DLIGHTER_TESTS=OFF)
	@$(call compile)

install: all
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package: all
	@cd "$(BUILD)" && umask 022 && cpack

# The kit is built for other GPUs than `make test` is, so it has a build folder of its own.
kit: override CMAKE_FLAGS += "-DLIGHTER_KIT_ARCH=$(KIT_ARCH)" "-DLIGHTER_KIT_FOLDER=.."
kit: override BUILD := $(BUILD)/kit
kit:
	@scripts/setup test
	@$(call configure,-DLIGHTER_TESTS=ON)
	@$(call compile,--target kit)

demo:
	@scripts/setup demo
	@$(MAKE) all
	@scripts/demo "$(BUILD)"

bench:
	@scripts/setup bench
	@$(MAKE) all
	@python3 -m bench.harness "$(BUILD)" $(BENCH_FLAGS)

test:
	@scripts/setup test
	@$(call configure,-DLIGHTER_TESTS=ON)
	@$(call compile)
	@find "$(BUILD)" -name '*.gcda' -delete
	@rm -rf "$(BUILD)/tests/skips" && mkdir "$(BUILD)/tests/skips"
	@(cd "$(BUILD)" && $(launcher) $(ctest) $(CTEST_FLAGS)); \
	  status=$$? && echo && scripts/skips "$(BUILD)" && exit $$status

test-asan:
	@$(MAKE) test BUILD="$(INSTRUMENTED)" SANITIZE=address COVERAGE=ON

test-tsan:
	@$(MAKE) test BUILD="$(INSTRUMENTED)" SANITIZE=thread

coverage:
	@scripts/setup test coverage
	@$(MAKE) test-asan
	@scripts/coverage "$(INSTRUMENTED)"

fuzz:
	@scripts/setup test
	@$(call configure,-DLIGHTER_TESTS=ON)
	@$(call compile,--target fuzzers)
	@cd "$(BUILD)" && FUZZ_SECONDS=$(or $(FUZZ_SECONDS),300) $(ctest) -L fuzz $(CTEST_FLAGS)

generate:
	@scripts/setup test
	@$(MAKE) all
	@$(call configure,-DLIGHTER_TESTS=ON)
	@$(call compile,--target cuda_double kfd_double)
	@python3 tests/generator/generate.py run --build "$(BUILD)" --jobs $(JOBS) \
	  $(if $(RUNS),--runs $(RUNS)) $(if $(MINUTES),--minutes $(MINUTES)) $(if $(SEED),--seed $(SEED)) \
	  $(GENERATE_FLAGS)

test-compilers:
	@scripts/setup test compilers
	@$(MAKE) test BUILD=$(BUILD)-compilers CTEST_FLAGS="-R '^omp.*2[013]-cpu'" \
	  CMAKE_FLAGS="'-DLIGHTER_OMP_WANTED=20-cpu;21-cpu;23-cpu' $(CMAKE_FLAGS)"

lint:
	@scripts/setup test lint
	@$(call configure,-DLIGHTER_TESTS=ON)
	@scripts/lint "$(BUILD)"

clean:
	rm -rf "$(BUILD)" "$(INSTRUMENTED)"
