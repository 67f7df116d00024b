# Included by the Makefile. libFuzzer targets for the parsers; they need no root.
# `make test-fuzz` tries the same inputs every time. `make fuzz` gives each target FUZZ_SECONDS, and
# keeps what it learns in build/fuzz/corpus. An input that fails is saved as build/fuzz/TARGET-*, and
# `make fuzz-TARGET INPUT=FILE` runs it again.

FUZZ_TARGETS := records chunks perf_map gopclntab hosts work_file unwind hotspot scripts kafka
FUZZ_SECONDS ?= 600
FUZZ_RUNS    := 20000
test-fuzz-records: FUZZ_RUNS := 1000
test-fuzz-chunks test-fuzz-hosts test-fuzz-work_file test-fuzz-hotspot test-fuzz-scripts: FUZZ_RUNS := 5000

# Unoptimised, since in the brief run most of the time goes to the compiler.
FUZZ_FLAGS   := $(TEST_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -O0 -gline-tables-only
FUZZ_SOURCES := tests/fuzz/fuzz.c tests/unit/exercise.c $(wildcard user/fleet/host*.c) \
	$(addprefix user/,sources/work/work_file.c sources/kafka/consumer.c sources/kafka/protocol.c runtimes/go/gopclntab.c runtimes/go/switches.c runtimes/memory.c runtimes/interpreted.c runtimes/perf_map/perf_map.c) \
	$(filter-out %/jvm.c %/runtime.c,$(wildcard $(patsubst %,user/runtimes/%/*.c,hotspot python ruby php v8))) \
	$(filter $(foreach folder,arch base symbols unwind recording profile analysis annotate render,user/$(folder)/%),$(USER_SOURCES))
FUZZ_SEEDS   := build/fuzz/seeds
# Addresses steer the fuzzer, so they are fixed where that is allowed. The environment shifts them.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
FUZZ_RUN = env -i PATH=/usr/bin:/bin PEER=$(FUZZ_SEEDS)/peer $(FIXED_ADDRESSES) build/fuzz/$* \
	-max_len=16384 -timeout=25 -rss_limit_mb=1536 -artifact_prefix=build/fuzz/$*-
# Nothing may go by the clock.
REPEATABLE := -seed=1 -reload=0 -purge_allocator_interval=-1

build/fuzz/%.o: %.c | prerequisites
	$(call step,CC  ) $(CLANG) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

# Behind the decoder, to trace comparisons takes a quarter of the time and guides nothing.
$(foreach folder,base profile analysis render,build/fuzz/user/$(folder)/%.o): \
	FUZZ_FLAGS += -fno-sanitize-coverage=trace-cmp
build/fuzz/user/render/profile/pprof.o: $(PPROF_CODE).h
$(PAGE_SOURCES:%.c=build/fuzz/%.o): $(wildcard user/web/*)

build/fuzz/fuzzed.a: $(FUZZ_SOURCES:%.c=build/fuzz/%.o) $(PPROF_CODE).o
	$(call step,AR  ) rm -f $@ && $(AR) rcs $@ $^

$(FUZZ_TARGETS:%=build/fuzz/%): build/fuzz/%: build/fuzz/tests/fuzz/%.o build/fuzz/fuzzed.a
	$(call step,LINK) $(CLANG) $(SANITIZE) -fsanitize=fuzzer $^ $(LIBS) -o $@

build/fuzz/make-seeds: build/fuzz/tests/fuzz/seeds.o build/fuzz/fuzzed.a
	$(call step,LINK) $(CLANG) $(SANITIZE) -fsanitize=fuzzer-no-link $^ $(LIBS) -o $@

$(FUZZ_SEEDS): build/fuzz/make-seeds $(wildcard tests/samples/*.data)
	$(call step,SEED) rm -rf $@ && mkdir -p $(FUZZ_TARGETS:%=$@/%) && \
		$(FIXED_ADDRESSES) $< $@ $(abspath $(filter %.data,$^)) || { rm -rf $@; exit 1; }

.PHONY: test-fuzz fuzz $(FUZZ_TARGETS:%=test-fuzz-%) $(FUZZ_TARGETS:%=fuzz-%)
test-fuzz: $(FUZZ_TARGETS:%=test-fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%)

$(FUZZ_TARGETS:%=test-fuzz-%): test-fuzz-%: build/fuzz/% $(FUZZ_SEEDS)
	rm -rf $<.found && mkdir $<.found
	$(FUZZ_RUN) $(REPEATABLE) -runs=$(FUZZ_RUNS) $<.found $(FUZZ_SEEDS)/$* 2>$<.log || \
		{ tail -n 60 $<.log; exit 1; }
	echo "  FUZZ  $*: $$(tail -n 1 $<.log)"

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: build/fuzz/% $(FUZZ_SEEDS)
	mkdir -p build/fuzz/corpus/$*
	$(FUZZ_RUN) $(or $(INPUT),-max_total_time=$(FUZZ_SECONDS) build/fuzz/corpus/$* $(FUZZ_SEEDS)/$*)
