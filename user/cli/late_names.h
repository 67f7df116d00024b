/* report --symbols and --debuginfod: names for a recording of stripped binaries, by build ID. */
#pragma once

#include "profile/catalog.h"
#include "profile/profile.h"

/* Set the first two, zero the rest, and end with late_names_release. */
struct late_names {
	struct text_list folders;
	bool uses_debuginfod;
	struct intern ids;
	VEC(struct late_file {
		char *path;
		int worth;
	}) files; /* in step with ids */
	bool has_named;
};

/* Reads the build ID of every file under the folders. */
int late_names_index(struct late_names *names, struct error *err);

/* Fits profile_options.complete. */
void late_names_apply(void *context, struct catalog *catalog);

void late_names_release(struct late_names *names);
