# Included by the Makefile. An arm64 guest has no compilers, so what its tests profile is built here.

.PHONY: arm64-programs guest-programs
arm64-programs:
	$(MAKE) --no-print-directory ARCH=arm64 guest-programs

SOURCES   := tests/programs/sources
SPECIMENS := $(OUT)/specimens
SIGNED    := -mbranch-protection=standard
SPECIMEN_FILES := $(addprefix $(SPECIMENS)/,native native-long-stubs native-bare native-framed stacks-signed throws-signed \
	work-go hops-go Work.class Virtual.class libwork.so)

guest-programs: $(OUT)/ebprof-static $(PROGRAMS) $(patsubst %,$(OUT)/tests/test-%,record degraded machine drastic arm64) \
	$(SPECIMEN_FILES)

$(SPECIMEN_FILES): | prerequisites

$(OUT)/tests/test-arm64: $(patsubst %.c,$(OUT)/%.o,$(wildcard tests/arm64/*.c user/base/*.c) $(SUPPORT))
	$(call step,LINK) $(CC) $^ $(TEST_LIBS) -o $@

$(SPECIMENS)/native: $(SOURCES)/native.c
	$(call step,CC  ) $(CC) -O2 -fno-builtin -Itests/programs $< -o $@

$(SPECIMENS)/native-long-stubs: $(SOURCES)/native.c
	$(call step,CC  ) $(CC) -O2 -fno-builtin -Itests/programs $(SIGNED) -Wl,-z,pac-plt $< -o $@

$(SPECIMENS)/native-bare: $(SOURCES)/native.c
	$(call step,CC  ) $(CC) -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables $< -o $@

$(SPECIMENS)/native-framed: $(SOURCES)/native.c
	$(call step,CC  ) $(CC) -O2 -fno-builtin -fno-asynchronous-unwind-tables -fno-unwind-tables $< -o $@

$(SPECIMENS)/stacks-signed: tests/programs/stacks.c $(PROGRAM_HEADERS)
	$(call step,CC  ) $(CC) $(PROGRAM_FLAGS) $(SIGNED) -fno-omit-frame-pointer $< -o $@

$(SPECIMENS)/throws-signed: $(SOURCES)/throws.cc
	$(call step,CXX ) $(TOOLS)g++ -O2 -Itests/programs $(SIGNED) $< -o $@

$(SPECIMENS)/%-go: $(SOURCES)/%.go
	$(call step,GO  ) GOCACHE=$(CURDIR)/.cache/go GOARCH=arm64 CGO_ENABLED=1 CC=$(TOOLS)gcc go build -o $@ $<

$(SPECIMENS)/%.class: $(SOURCES)/%.java
	$(call step,JAVA) javac -J-XX:TieredStopAtLevel=1 --release 8 -d $(@D) $<

$(SPECIMENS)/libwork.so: $(SOURCES)/jni.c
	$(call step,CC  ) $(CC) -O2 -shared -fPIC $(addprefix -I/usr/lib/jvm/default-java/include,/ /linux) $< -o $@
