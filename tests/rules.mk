# Included by the Makefile. docs/development.md says which targets need root.

TEST_FLAGS := $(C_FLAGS) -Itests
SANITIZE   := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SUITES     := record tools languages java causes continuous machine diagnosis fleet formats install degraded drastic sanitizers
TEST_LIBS  := -lcriterion -ljansson -liberty -lz -lm
SUPPORT    := $(wildcard tests/support/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c) tests/support/shell.c $(filter-out user/cli/%,$(USER_SOURCES))

# Programs to profile are built as a distribution would build them, whatever CFLAGS says.
PROGRAM_FLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -fomit-frame-pointer -fno-stack-clash-protection \
	-pthread $(WARNINGS)
PROGRAM_HEADERS := $(wildcard tests/programs/*.h)
LIBRARY_SOURCES := $(wildcard tests/programs/lib*.c)
PROGRAMS := $(patsubst %.c,$(OUT)/%,$(filter-out $(LIBRARY_SOURCES),$(wildcard tests/programs/*.c))) \
	$(LIBRARY_SOURCES:%.c=$(OUT)/%.so) \
	$(OUT)/tests/programs/symbols-stripped $(OUT)/tests/programs/consumer-unoptimised \
	$(OUT)/tests/programs/lab-node

TEST_PATH := PATH="$(CURDIR)/build:$(CURDIR)/build/sanitized:$(CURDIR)/build/threads:$(CURDIR)/build/tests/programs:$(CURDIR)/.cache/bin:$$PATH:/usr/sbin"
# One at a time: the tests measure CPU time. ONLY='suite/name*' picks some.
CRITERION := --jobs 1 $(if $(ONLY),--filter '$(ONLY)')

$(OUT)/tests/programs/%: tests/programs/%.c $(PROGRAM_HEADERS) | prerequisites
	$(call step,CC  ) $(CC) $(PROGRAM_FLAGS) $< $(PROGRAM_LIBS) -o $@

$(OUT)/tests/programs/%.so: tests/programs/%.c $(PROGRAM_HEADERS) | prerequisites
	$(call step,CC  ) $(CC) $(PROGRAM_FLAGS) -shared -fPIC $< -o $@

$(OUT)/tests/programs/%-unoptimised: tests/programs/%.c $(PROGRAM_HEADERS) | prerequisites
	$(call step,CC  ) $(CC) $(PROGRAM_FLAGS) -O0 $< -o $@

$(OUT)/tests/programs/lab-node: scripts/lab-node
	$(call step,COPY) cp $< $@

$(OUT)/tests/programs/uring $(OUT)/tests/programs/client: PROGRAM_LIBS = -luring
build/tests/programs/vectors: PROGRAM_FLAGS += $(if $(filter x86_64,$(ARCH)),-fcf-protection=none)
$(OUT)/tests/programs/symbols: PROGRAM_FLAGS += -fno-toplevel-reorder -Wl,--export-dynamic-symbol=exported

$(OUT)/tests/programs/symbols-stripped: $(OUT)/tests/programs/symbols
	$(call step,STRP) $(TOOLS)nm $< >$<.nm && $(TOOLS)strip $< -o $@

$(OUT)/tests/%.o: tests/%.c | prerequisites
	$(call step,CC  ) $(CC) $(TEST_FLAGS) -O1 -g -MMD -MP -c $< -o $@

build/sanitized/%.o: %.c | prerequisites
	$(call step,CC  ) $(CC) $(TEST_FLAGS) $(SANITIZE) -O1 -g -MMD -MP -c $< -o $@

build/tests/test-unit: $(UNIT_SOURCES:%.c=build/sanitized/%.o) $(PPROF_CODE).o
	$(call step,LINK) $(CC) $(SANITIZE) $^ -lcriterion $(LIBS) -o $@

build/threads/%.o: %.c | prerequisites
	$(call step,CC  ) $(CC) $(C_FLAGS) -fsanitize=thread -O1 -g -MMD -MP -c $< -o $@

build/sanitized/ebprof-asan: $(USER_SOURCES:%.c=build/sanitized/%.o) $(PPROF_CODE).o
	$(call step,LINK) $(CC) $(SANITIZE) $^ $(LIBS) -o $@

build/threads/ebprof-tsan: $(USER_SOURCES:%.c=build/threads/%.o) $(PPROF_CODE).o
	$(call step,LINK) $(CC) -fsanitize=thread $^ $(LIBS) -o $@

objects_of = $(patsubst %.c,$(OUT)/%.o,$(wildcard tests/$(1)/*.c user/base/*.c) $(SUPPORT))
$(foreach suite,$(SUITES),$(eval $(OUT)/tests/test-$(suite): $(call objects_of,$(suite))))
$(OUT)/tests/test-diagnosis: $(addprefix $(OUT)/user/,kernel/counters.o kernel/perf_event.o host/rights.o)

$(SUITES:%=$(OUT)/tests/test-%):
	$(call step,LINK) $(CC) $^ $(TEST_LIBS) -o $@

.PHONY: test-programs unit test-record test-sanitizers test-degraded test-tools test-languages test-java test-causes test-continuous test-legacy test-diagnosis test-fleet test-formats test-install test-guests bench-programs bench lint format

test-programs: $(OUT)/ebprof $(OUT)/ebprof-static $(PROGRAMS) $(SUITES:%=$(OUT)/tests/test-%)

# A leak is found after its test has passed, so Criterion's status does not show it.
WITHOUT_LEAKS = $< $(CRITERION) 2>$<.log; status=$$?; \
	cat $<.log >&2; test $$status = 0 && ! grep -q Sanitizer $<.log

unit: $(OUT)/tests/test-unit $(OUT)/ebprof $(PROGRAMS)
	$(TEST_PATH) SAMPLES="$(CURDIR)/tests/samples" $(WITHOUT_LEAKS)

test-sanitizers: build/sanitized/ebprof-asan build/threads/ebprof-tsan
test-record test-sanitizers test-degraded test-tools test-languages test-java test-causes test-continuous test-diagnosis test-fleet test-formats: test-programs
	$(TEST_PATH) SOURCES="$(CURDIR)/tests/programs/sources" RUNTIMES="$(CURDIR)/.cache" $(OUT)/tests/$@ $(CRITERION)

# The guests run the legacy build too, but with one CPU and few runtimes.
LEGACY_TESTS := @(states/a_storm*|wakers/a_process*|peers/a_server*|stacks/@(asleep*|in_a_co*|through_a_signal*|of_virtual*)|names/@(python*|ruby|php|node)|go/with_c*)
test-legacy: test-programs fetch-jdks
	EBPROF_LEGACY_BPF=1 $(MAKE) --no-print-directory -j1 test-record test-languages test-java ONLY='$(LEGACY_TESTS)'

# What these suites run is fetched into .cache, and not installed.
test-tools test-formats: fetch-gprof2dot
test-languages: fetch-runtimes
test-java: fetch-jdks
test-causes: fetch-servers fetch-jdks fetch-runtimes
test-continuous: fetch-servers
test-fleet: fetch-sshd
test-formats: fetch-web-tools
fetch-%:
	scripts/$*

test-install: all $(OUT)/tests/programs/shares $(OUT)/tests/test-install
	$(TEST_PATH) CHECKOUT="$(CURDIR)" $(OUT)/tests/$@ $(CRITERION)

test-guests: test-programs arm64-programs
	scripts/test-guests '$(ONLY)'

$(OUT)/tests/bench/replay: $(OUT)/tests/bench/replay.o $(PPROF_CODE).o \
		$(patsubst %.c,$(OUT)/%.o,$(filter-out user/cli/%,$(USER_SOURCES)))
	$(call step,LINK) $(CC) $^ $(LIBS) -o $@

bench-programs: $(OUT)/ebprof $(OUT)/tests/bench/replay $(PROGRAMS)

bench:
	scripts/bench $(PARTS)

C_FILES := $(sort $(shell find bpf vmlinux user tests -name '*.[ch]' -o -name '*.cc'))
TIDIED  := $(patsubst %,build/tidy/%.ok,$(filter %.c,$(C_FILES))) $(BPF_SOURCES:%=build/tidy/legacy/%.ok)

build/tidy/bpf/%.ok: TIDY_FLAGS = $(BPF_FLAGS)
build/tidy/user/%.ok build/tidy/tests/%.ok: TIDY_FLAGS = $(TEST_FLAGS)
build/tidy/legacy/%.ok: TIDY_FLAGS = $(subst ARCH_x86,ARCH_arm64,$(BPF_FLAGS)) -DLEGACY_BPF
build/tidy/user/arch/arm64/%.ok: TIDY_FLAGS = $(TEST_FLAGS) --target=aarch64-linux-gnu
build/tidy/tests/programs/sources/jni.c.ok: TIDY_FLAGS += $(addprefix -isystem /usr/lib/jvm/default-java/include,/ /linux)
# The analyser follows each function's paths for this many steps. Its own default, 225000, takes four
# times as long, nearly all of it in a few functions with loops.
ANALYSER_NODES ?= 50000
TIDY = $(call step,TIDY) clang-tidy --quiet $< -- $(TIDY_FLAGS) \
	-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES) >$@ 2>&1 || { cat $@; exit 1; }
build/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES)) | $(SKELETON) $(PPROF_CODE).h
	$(TIDY)

# A second pass reads all that the first leaves out: the legacy build, for arm64.
build/tidy/legacy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES))
	$(TIDY)

BIOME := scripts/web-tools && .cache/web/node_modules/.bin/biome check --config-path=.biome.json --error-on-warnings

lint: $(TIDIED)
	$(BIOME)
	clang-format --dry-run -Werror $(C_FILES)
	scripts/check-includes
	shellcheck -x .ci/run $(filter-out %.yml %.awk %.zsh %.service %/Containerfile,$(shell find scripts -type f)) tests/guest-* tests/fleet/node tests/programs/sources/private-node user/*/*.sh

format:
	$(BIOME) --write --linter-enabled=false >/dev/null
	clang-format -i $(C_FILES)
