/* Which threads and which stretch of time a profile is to cover. */
#pragma once

#include "profile/catalog.h"
#include "profile/profile.h"

static inline bool selects_all_threads(const struct profile_options *options)
{
	for (size_t label = 0; label < WORKLOAD_LABELS; label++)
		if (options->workload[label])
			return false;
	return !options->thread && !options->process;
}

static inline bool selects_all_time(const struct profile_options *options)
{
	return !options->from_ns && !options->to_ns;
}

bool selects_thread(const struct profile_options *options, const struct catalog_thread *thread);
bool selects_time(const struct profile_options *options, uint64_t time_ns);

/* How much of the time from begin_ns to end_ns is selected. */
uint64_t selected_ns(const struct profile_options *options, uint64_t begin_ns, uint64_t end_ns);

/* What part, from 0 to 1, of the span that ends at end_ns is selected. */
double selected_share(const struct profile_options *options, uint64_t end_ns, uint64_t span_ns);

static inline uint64_t scaled(uint64_t value, double factor)
{
	return factor == 1 ? value : (uint64_t)MIN((double)value * factor, 0x1p63);
}

/* Fills in the profile's filters. */
void selection_describe(struct profile *profile, const struct profile_options *options);

/* What the recordings hold, to explain a selection that matches nothing. Zero it to begin. */
struct selection_check {
	bool process_found, thread_found;
	uint64_t longest_ns;
	struct intern process_names, thread_names;
	bool workload_found[WORKLOAD_LABELS];
	struct intern workload_names[WORKLOAD_LABELS];
};

void selection_note(struct selection_check *check, const struct profile_options *options,
		    const struct catalog *catalog, uint64_t duration_ns);
int selection_verify(const struct selection_check *check, const struct profile_options *options,
		     struct error *err);
void selection_release(struct selection_check *check);
