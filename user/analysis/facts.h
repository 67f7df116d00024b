/* Telling whether two machines' facts differ, and showing how. */
#pragma once

#include "base/intern.h"

/*
 * What was not measured differs from nothing, and a size or a speed must differ by more than a
 * tenth.
 */
bool facts_differ(const char *name, const char *first, const char *second);

struct fact_pair {
	const char *first, *second;
};

/* Two long values, cut down to where they differ. */
struct fact_pair facts_abridged(struct intern *texts, const char *first, const char *second);
