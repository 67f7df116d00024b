/* Which functions of a runtime's binary collect garbage, compile and so on, by their symbols. */
#pragma once

#include "base/vec.h"
#include "symbols/extension.h"
#include "symbols/lookup.h"

/* A stack gets each label once, whichever runtime gives it. */
extern const struct activity collecting, compiling;

struct activity_pattern {
	const char *pattern; /* for fnmatch, with extended patterns; NULL ends a list */
	const struct activity *activity;
};

/* Release it with vec_free. */
struct activities {
	struct active_range *items;
	size_t count, capacity;
};

struct activities activities_find(Elf *elf, const struct activity_pattern *patterns);

/* NULL for most code. */
const struct activity *activities_at(const struct activities *activities, uint64_t address);
