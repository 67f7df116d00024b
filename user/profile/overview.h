/* What one recording says of itself, whatever the view. */
#pragma once

#include "profile/warnings.h"

#define MAX_PROFILE_NOTES 1000

/* All texts are printable, and belong to it. */
struct overview {
	const char *path, *node, *target;
	const char *event; /* that was sampled, or NULL */
	bool is_precise;
	bool is_part;       /* of a longer recording */
	const char *damage; /* a warning, or NULL */
	uint64_t left_out;  /* the target's descendants that were not followed */
	uint64_t rate_hz, unix_time_ns, end_ns;
	unsigned traces, refused; /* trace_flags */
	struct warnings warnings;
	struct intern texts;
};

/* The options must outlive it. End with overview_release. */
void overview_init(struct overview *overview, const char *path,
		   const struct profile_options *options);

void overview_add(struct overview *overview, const struct record *record);

/* Fails if what the view needs was not recorded. */
int overview_check_view(const struct overview *overview, const struct view *view,
			struct error *err);

void overview_release(struct overview *overview);
