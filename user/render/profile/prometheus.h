/* One period's states, peers and losses, in Prometheus's text format. */
#pragma once

#include "profile/profile.h"

/* Of profiles, since the recorder began. */
struct push_counts {
	uint64_t sent, dropped, waiting;
	uint64_t failures; /* of attempts */
};

/* Whether the metrics use that label themselves. */
bool prometheus_uses_label(const char *key);

/* Each of the labels is KEY=VALUE. `pushes` may be NULL. */
void render_prometheus(FILE *out, const struct profile *profile, const struct text_list *labels,
		       const struct push_counts *pushes);
