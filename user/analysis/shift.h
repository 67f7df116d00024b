/* Where a node's extra CPU time is: in particular functions, or spread over all alike. */
#pragma once

#include "analysis/peers.h"

/* Seconds for each unit of work. */
struct shifted_part {
	const struct part *part;
	double own, peers;
};

struct shifted_parts {
	struct shifted_part *items;
	size_t count, capacity;
};

/* End with shift_release. */
struct shift {
	struct shifted_parts functions, modules; /* by falling excess */
	bool is_concentrated; /* in the culprits, beyond what chance and noise would do */
	bool is_even;         /* it is not, though the profile is varied enough to have shown it */
	struct shifted_parts culprits;
	double rest_ratio; /* of all that is not a culprit's */
};

struct shift shift_find(const struct peers *peers, const struct peer *node,
			const struct standing *cpu);

/* Of one that is concentrated, by its chief culprit. */
bool shift_is_in_kernel(const struct shift *shift);

/* Such as "parse 1.60x, checksum 1.62x", for the first few. The caller frees it. */
char *shift_text(const struct shifted_parts *parts);

void shift_release(struct shift *shift);
