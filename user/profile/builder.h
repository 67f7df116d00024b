/* A profile while it grows: its texts and functions, and what they have cost. */
#pragma once

#include "profile/catalog.h"
#include "profile/profile.h"
#include "recording/limits.h"

/* What the recordings say of the count of a module's symbol. */
struct counted {
	enum count_kind kind;
	size_t sources, last_source;
};

struct builder {
	struct profile *profile;
	const struct profile_options *options;
	struct intern function_keys; /* in step with profile->functions */
	struct map children;         /* a node and a function to the child; see call_tree.c */
	struct intern identities;    /* of the threads of moments */
	uint32_t group_count;        /* of the moments of earlier recordings */
	struct intern wakeup_keys;   /* in step with profile->wakeups */
	struct intern counted_keys;
	VEC(struct counted) counted; /* in step with counted_keys */

	/* What the recording that is being added has cost so far, and may. */
	const struct limits *limits;
	uint64_t new_nodes, new_name_bytes;
};

void builder_init(struct builder *builder, const struct profile_options *options);

/* Holds what is added from now on to a recording's limits, which must last as long. */
void builder_limit(struct builder *builder, const struct limits *limits);

/*
 * Fails once a limit has been passed. Stacks are then no longer added, and the profile is of no
 * use.
 */
int builder_check(const struct builder *builder, struct error *err);

/* Returns the profile's printable copy of the text. */
const char *builder_text(struct builder *builder, const char *text);

/*
 * Returns the index of the profile's function with that name, module and file, adding it if need
 * be.
 */
uint32_t builder_function(struct builder *builder, struct function function);

/* Adds up the totals, and hands the profile over. */
struct profile *builder_finish(struct builder *builder);

void builder_release(struct builder *builder);
