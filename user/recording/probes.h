/* What the results of probes mean, to those who take them and those who read them. */
#pragma once

#include "recording/records.h"

/* Only results of one version can be compared. */
#define PROBE_VERSION 1

struct probe_meaning {
	const char *key, *label;
	const char *unit;  /* what a result is the time of */
	double max_spread; /* beyond it, a result is too noisy to trust */
};

extern const struct probe_meaning probe_meanings[PROBE_KIND_COUNT];

struct probe_list {
	struct record_probe *items;
	size_t count, capacity;
};

static inline bool probe_is_per_core(uint64_t kind)
{
	return kind == PROBE_INTEGER || kind == PROBE_FLOATING;
}

static inline bool probe_is_of_disk(uint64_t kind)
{
	return kind == PROBE_SYNC || kind == PROBE_READ;
}

static inline double probe_spread(const struct record_probe *probe)
{
	return (double)probe->spread_permille / 1000;
}

static inline bool probe_is_noisy(const struct record_probe *probe)
{
	return probe_spread(probe) > probe_meanings[probe->kind].max_spread;
}
