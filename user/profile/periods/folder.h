/* The files that `record --rotate` keeps in a folder. */
#pragma once

#include "base/vec.h"
#include "profile/periods/window.h"

struct period_file {
	char *path;
	uint64_t start_ns; /* Unix time, as its name has it */
};

/* Oldest first. End with period_files_release. */
struct period_files {
	struct period_file *items;
	size_t count, capacity;
};

/* The caller frees it. Such names sort by time. */
char *period_name(uint64_t unix_time_ns);

/* It is empty for a path that is no folder. Files with no chunk yet are left out unless asked for.
 */
struct period_files period_files_list(const char *folder, bool wants_empty);

bool has_periods(const char *folder);

void period_files_release(struct period_files *files);
