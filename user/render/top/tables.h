/* The tables of `ebprof top`, made from the profile of one interval. */
#pragma once

#include "profile/profile.h"

#define MAX_COLUMNS 8

enum top_view {
	TOP_FUNCTIONS,
	TOP_THREADS,
	TOP_WAITS,
	TOP_PEERS,
	TOP_VIEWS,
};

struct column {
	const char *title;
	enum {
		IN_PERCENT,
		IN_THREADS,
		AS_ID,
		AS_RATE,
		AS_BYTE_RATE,
		AS_DURATION
	} form;
};

struct row {
	double values[MAX_COLUMNS];
	const char *name;
	uint32_t function; /* in the profile, plus one; or 0 */
};

/* End with table_release. */
struct table {
	const char *subject; /* the title of the names */
	const struct column *columns;
	size_t column_count;
	const char *absence; /* why there may be no rows */
	VEC(struct row) rows;
	struct intern texts;
};

extern const char *const top_view_names[TOP_VIEWS];

struct table table_of(const struct profile *profile, enum top_view view);

/* Of the functions that have that name in the table of functions. */
struct table table_of_callers(const struct profile *profile, const char *name);

/* Keeps the rows whose names have the text, in any case. Past the last column, it sorts by name. */
void table_arrange(struct table *table, const char *filter, size_t column);

/* The caller frees these. A row of NULL gives the titles, with a mark on the sorted one. */
char *table_line(const struct table *table, const struct row *row, size_t sorted);
char *top_heading(const struct profile *profile);
char *top_states(const struct profile *profile);

/* One round of plain text, with every table. */
void print_top_round(FILE *out, const struct profile *profile);

void table_release(struct table *table);
