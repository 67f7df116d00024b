/* The stacks of one recording in one view, with their weights, until they are put in the tree. */
#pragma once

#include "profile/call_tree.h"
#include "profile/waits/waiting.h"

/* The stacks that share one exact total, and their labels. */
struct group {
	const char *process; /* of the part that no stack explains */
	const char *prefix, *suffix;
	uint64_t peer; /* if not 0, its name is the suffix; it may be defined later */
	bool suffix_is_minor;
	bool is_inexact; /* it has no such total */
	struct fit fit;
};

/* What one stack has gathered. */
struct stack_weight {
	struct sampled sum;
	uint64_t count;
};

/* One of the stacks of a group. It is a key, so it has no padding. */
struct weighed {
	const char *process;
	const char *detail;
	uint32_t group, stack;
	uint32_t cut;
	uint32_t wait, holding; /* those of struct waiting, plus one; or 0 */
	uint32_t ending;        /* in the wakers view */
	const char *waker_process;
	uint32_t waker_stack, waker_is_truncated;
};

/* Set the first three, zero the rest, and end with weight_table_release. */
struct weight_table {
	struct builder *builder;
	struct catalog *catalog;
	struct waiting *waiting;
	struct intern group_keys, stack_keys;
	VEC(struct group) groups;
	VEC(struct stack_weight) weights; /* in step with stack_keys */
	size_t moment_count;
	struct map timeless; /* a group and a thread to the moment of their total, plus one */
};

/* The group with those labels. It stays where it is until the next is added. */
struct group *weight_table_group(struct weight_table *table, struct group labels);

/* The moment has the weight. This fills in the key's group, and the moment's node and group. */
void weight_table_add(struct weight_table *table, struct group *group, struct weighed key,
		      struct moment moment);

/* Adds the moment's certain weight to the group's total. Those with no time are merged. */
void weight_table_add_total(struct weight_table *table, struct group *group, struct moment moment);

/* Adds the stacks to the builder's tree, fitted to their totals if it has those. */
void weight_table_place(struct weight_table *table, bool has_totals);

void weight_table_release(struct weight_table *table);
