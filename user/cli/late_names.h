/* --symbols and --debuginfod: names for a recording of stripped binaries, by build ID. */
#pragma once

#include "profile/catalog.h"
#include "profile/profile.h"
#include "symbols/store.h"

struct late_names {
	struct symbol_store store;
	bool has_named;
};

/* Fits profile_options.complete. */
void late_names_apply(void *context, struct catalog *catalog);

/* Looks up the packages that would name the profile's unnamed functions. */
void late_names_suggest(struct profile *profile);
