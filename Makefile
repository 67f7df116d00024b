# `make` builds build/ebprof, and the self-contained copy that `ebprof fleet` sends to nodes. It installs
# nothing. docs/development.md lists the other targets.

CLANG   ?= clang
# Ubuntu's /usr/sbin/bpftool is a wrapper that fails unless the running kernel's tools are installed.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool /usr/sbin/bpftool) bpftool)
CFLAGS  ?= -O2 -g
WERROR  ?= -Werror
PREFIX  ?= /usr/local
BASH_COMPLETIONS ?= $(PREFIX)/share/bash-completion/completions
ZSH_COMPLETIONS  ?= $(PREFIX)/share/zsh/site-functions
SYSTEMD_UNITS    ?= $(PREFIX)/lib/systemd/system

# For another CPU than this one, the output has a folder of its own, and Debian's libraries for that
# CPU are unpacked under .cache/.
OWN_ARCH := $(subst aarch64,arm64,$(shell uname -m))
ARCH     := $(OWN_ARCH)
TRIPLET  := $(subst arm64,aarch64,$(ARCH))-linux-gnu
OUT      := build
ifeq ($(filter x86_64 arm64,$(ARCH)),)
$(error ebprof runs on ARCH=x86_64 and ARCH=arm64, not on $(ARCH))
else ifneq ($(ARCH),$(OWN_ARCH))
OUT     := build/$(ARCH)
SYSROOT := .cache/sysroot-$(ARCH)
CC      := $(TRIPLET)-gcc --sysroot=$(SYSROOT)
TOOLS   := $(TRIPLET)-
endif

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
C_FLAGS  := -std=gnu11 -D_GNU_SOURCE -Iuser -I. -isystem $(OUT) $(WARNINGS)
LIBS     := -lbpf -ldw -lelf -lz -llzma -liberty -ljansson -lprotobuf-c -lpfm -lresolv -lncursesw -ltinfo -lm -pthread
# What libelf and libdw may have been built to use.
STATIC_LIBS := -lzstd -lbz2
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -D__TARGET_ARCH_$(ARCH:_64=) -I. \
	-idirafter $(SYSROOT)/usr/include/$(TRIPLET) -Wall -Wextra -Wno-unused-parameter $(WERROR)

BPF_SOURCES  := $(sort $(shell find bpf -name '*.bpf.c'))
USER_SOURCES := $(sort $(shell find user -name '*.c' ! -path 'user/arch/*/*') $(wildcard user/arch/$(ARCH)/*.c))
PAGE_SOURCES := user/render/common/page.c $(wildcard user/render/*/html.c)
PPROF_CODE   := $(OUT)/pprof.pb-c
SKELETON     := $(OUT)/ebprof.skel.h $(OUT)/legacy.skel.h

ifneq ($(V),1)
.SILENT:
say = echo '  $(1)  $@';
endif
step = $(call say,$(1)) mkdir -p $(@D);

.DELETE_ON_ERROR:
.PHONY: all static install uninstall deb clean prerequisites
all: $(OUT)/ebprof static $(OUT)/ebprof.1 $(OUT)/completion.bash $(OUT)/completion.zsh
static: $(OUT)/ebprof-static

.cache/sysroot-%:
	scripts/unpack --depends bookworm $(subst x86_64,amd64,$*) $@ $$(scripts/packages --list libraries)

prerequisites: | $(SYSROOT)
	command -v $(CLANG) >/dev/null && command -v $(BPFTOOL) >/dev/null && command -v protoc-c >/dev/null && \
	printf '#include <%s>\n' bpf/libbpf.h elfutils/libdw.h libiberty/demangle.h jansson.h zlib.h lzma.h \
		zstd.h bzlib.h protobuf-c/protobuf-c.h perfmon/pfmlib.h capstone/capstone.h curl/curl.h curses.h | \
		$(CC) -E - >/dev/null || \
	{ echo 'A tool or library is missing. To install them: sudo scripts/packages build$(if $(SYSROOT), cross)' >&2; exit 1; }

$(OUT)/bpf/%.o: bpf/%.c | prerequisites
	$(call step,BPF ) $(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

$(OUT)/legacy/%.o: %.c | prerequisites
	$(call step,BPF ) $(CLANG) $(BPF_FLAGS) -DLEGACY_BPF -MMD -MP -c $< -o $@

$(OUT)/ebprof.bpf.o: $(BPF_SOURCES:%.c=$(OUT)/%.o)
$(OUT)/legacy.bpf.o: $(BPF_SOURCES:%.c=$(OUT)/legacy/%.o)
$(SKELETON:.skel.h=.bpf.o):
	$(call step,LINK) $(BPFTOOL) gen object $@ $^

$(SKELETON): $(OUT)/%.skel.h: $(OUT)/%.bpf.o
	$(call step,SKEL) $(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(PPROF_CODE).c $(PPROF_CODE).h &: user/render/profile/pprof.proto | prerequisites
	$(call step,PROT) protoc-c -I$(<D) --c_out=$(@D) $<

$(PPROF_CODE).o: $(PPROF_CODE).c
	$(call step,CC  ) $(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

# A source file's object in the ordinary build, and in those that the tests make.
objects = $(foreach folder,$(OUT) build/sanitized build/threads,$(1:%.c=$(folder)/%.o))

$(call objects,$(shell grep -l kernel/skeleton.h $(USER_SOURCES))): $(SKELETON)
$(call objects,user/render/profile/pprof.c): $(PPROF_CODE).h
$(call objects,$(PAGE_SOURCES)): $(wildcard user/web/*)
$(call objects,user/fleet/visit.c): user/fleet/bootstrap.sh

$(OUT)/%.o: %.c | prerequisites
	$(call step,CC  ) $(CC) $(C_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(OUT)/ebprof: $(USER_SOURCES:%.c=$(OUT)/%.o) $(PPROF_CODE).o
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# Only the files that would load a library at run time are compiled again.
STATIC_SOURCES := $(shell grep -l EBPROF_STATIC $(USER_SOURCES))

$(OUT)/static/%.o: %.c | prerequisites
	$(call step,CC  ) $(CC) $(C_FLAGS) -DEBPROF_STATIC $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(OUT)/ebprof-static: $(PPROF_CODE).o $(STATIC_SOURCES:%.c=$(OUT)/static/%.o) \
		$(patsubst %.c,$(OUT)/%.o,$(filter-out $(STATIC_SOURCES),$(USER_SOURCES)))
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -static -s $^ $(LIBS) $(STATIC_LIBS) -o $@

# The manual and the completions take their commands and options from the program itself.
$(OUT)/interface.tsv: scripts/packaging/describe $(OUT)/ebprof
	$(call step,HELP) $^ >$@

FILL = $(call step,FILL) awk $(patsubst %,-f %,$(filter %.awk,$^)) $(filter-out %.awk,$^) >$@

$(OUT)/ebprof.1: scripts/packaging/fill.awk scripts/packaging/manual.awk $(OUT)/interface.tsv docs/ebprof.1.in
	$(FILL)

$(OUT)/completion.%: scripts/packaging/fill.awk scripts/packaging/%.awk $(OUT)/interface.tsv scripts/packaging/completion.%
	$(FILL)

install: all
	install -D -m 755 $(OUT)/ebprof '$(DESTDIR)$(PREFIX)/bin/ebprof'
	install -D -m 755 $(OUT)/ebprof-static '$(DESTDIR)$(PREFIX)/lib/ebprof/ebprof-static'
	$(if $(OTHER_ARCH),$(MAKE) --no-print-directory ARCH=$(OTHER_ARCH) static && install -D -m 755 \
		build/$(OTHER_ARCH)/ebprof-static '$(DESTDIR)$(PREFIX)/lib/ebprof/$(OTHER_ARCH)/ebprof-static')
	install -D -m 644 $(OUT)/ebprof.1 '$(DESTDIR)$(PREFIX)/share/man/man1/ebprof.1'
	install -D -m 644 $(OUT)/completion.bash '$(DESTDIR)$(BASH_COMPLETIONS)/ebprof'
	install -D -m 644 $(OUT)/completion.zsh '$(DESTDIR)$(ZSH_COMPLETIONS)/_ebprof'
	sed 's|@PREFIX@|$(PREFIX)|' scripts/packaging/ebprof.service | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(SYSTEMD_UNITS)/ebprof.service'

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/ebprof' '$(DESTDIR)$(PREFIX)/share/man/man1/ebprof.1' \
		'$(DESTDIR)$(BASH_COMPLETIONS)/ebprof' '$(DESTDIR)$(ZSH_COMPLETIONS)/_ebprof' \
		'$(DESTDIR)$(SYSTEMD_UNITS)/ebprof.service'
	rm -rf '$(DESTDIR)$(PREFIX)/lib/ebprof'

deb: all
	CC='$(CC)' scripts/packaging/deb build $(filter -l%,$(LIBS) $(STATIC_LIBS))

clean:
	rm -rf build

-include tests/rules.mk $(wildcard tests/*/rules.mk)
-include $(shell find build -name '*.d' 2>/dev/null)
