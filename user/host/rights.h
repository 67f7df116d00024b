/* What the kernel's policy lets this process do. `root` is "" on a real machine. */
#pragma once

#include <linux/capability.h>

#include "base/util.h"

/* Whether the capability counts: in a user namespace, none does for profiling. */
bool rights_has_capability(const char *root, unsigned capability);

/* The sysctl kernel.perf_event_paranoid. False if the kernel has no perf events. */
bool rights_paranoia(const char *root, int64_t *level);

/* The sysctl kernel.perf_event_max_sample_rate, or UINT32_MAX if it is unknown. */
uint32_t rights_max_rate_hz(const char *root);

/* Whether seccomp filters its system calls, as in most containers. */
bool rights_are_filtered(void);

/* "none", "integrity" or "confidentiality"; NULL if the kernel does not say. */
const char *rights_lockdown(const char *root);

/* Whether it may open enough more files to read a target's. */
bool rights_has_spare_files(void);
