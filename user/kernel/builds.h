/* The two builds of the BPF programs: see bpf/compat/build.bpf.h. */
#pragma once

enum bpf_build {
	BUILD_MODERN,
	BUILD_LEGACY,
};

struct ebprof_bpf;

/* Opens it without loading it. `btf_path` may be NULL. Returns NULL with errno set. */
struct ebprof_bpf *build_open(enum bpf_build build, const char *btf_path);

/* Gives back the pages that hold the programs' object files, some 4 MiB, until they are next used.
 */
void builds_forget(void);
