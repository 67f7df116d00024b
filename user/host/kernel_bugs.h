/* The bugs by which ebprof's BPF programs could hang a kernel. docs/kernels.md has the sources. */
#pragma once

#include "base/error.h"
#include "host/kernel.h"

/*
 * Fails if the kernel has any. The message gives each with its fix, and after "; " the first
 * version that has none.
 */
int kernel_bugs_check(const char *root, const struct utsname *system, struct error *err);

/* The same, for BPF that runs in a non-maskable interrupt. */
int kernel_bugs_check_nmi(const char *root, const struct utsname *system, struct error *err);

/* Whether a probe on a return makes a system call that the target's seccomp filter may kill it for.
 */
bool kernel_bugs_filter_kills_probes(const char *root, const struct utsname *system);
