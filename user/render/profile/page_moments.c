#include "render/profile/page_moments.h"

#include "base/clock.h"
#include "profile/selection.h"
#include "render/common/page.h"

#define MAX_SLICES 2000

enum column {
	COLUMN_NODE,
	COLUMN_THREAD,
	COLUMN_GROUP,
	COLUMN_KIND,
	COLUMN_FIRST,
	COLUMN_SLICES,
	/* Rows that are the same up to here are added together. */
	COLUMN_CERTAIN,
	COLUMN_ESTIMATED,
	COLUMN_EVENTS,
	COLUMN_COUNT,
};

struct table {
	uint64_t slice_ns;
	struct buffer columns[COLUMN_COUNT];
	uint64_t row[COLUMN_COUNT]; /* not yet written; there is none if it has no slices */
	uint64_t count, last_node;
};

uint64_t slice_ns_of(const struct profile *profile)
{
	uint64_t longest_ns = 0, slice_ns = NS_PER_MS;

	vec_each (source, &profile->sources)
		longest_ns = MAX(longest_ns, source->duration_ns);
	/* 1, 2, 5, 10... */
	for (int step = 0; slice_ns < longest_ns / MAX_SLICES; step++)
		slice_ns = step % 3 == 1 ? slice_ns / 2 * 5 : slice_ns * 2;
	return slice_ns;
}

static uint64_t kind_of(const struct moment *moment)
{
	return (uint64_t)moment->state << 2 | (uint64_t)moment->is_idle << 1 | moment->is_total;
}

static int compare_owners(const struct moment *a, const struct moment *b)
{
	return COMPARE(a->node, b->node) ?: COMPARE(a->thread, b->thread) ?: COMPARE(a->group, b->group) ?: COMPARE(kind_of(a), kind_of(b));
}

static int by_owner_and_time(const void *a, const void *b)
{
	return compare_owners(a, b) ?: COMPARE(moment_begin_ns(a), moment_begin_ns(b));
}

static void write_row(struct table *table)
{
	if (!table->row[COLUMN_SLICES])
		return;
	for (enum column column = COLUMN_NODE; column < COLUMN_COUNT; column++)
		buffer_put_varint(&table->columns[column],
				  table->row[column] -
					  (column == COLUMN_NODE ? table->last_node : 0));
	table->last_node = table->row[COLUMN_NODE];
	table->count++;
}

/* The part of the moment between two times, which are in one slice or enclose whole slices. */
static void put_part(struct table *table, const struct moment *moment, uint64_t begin_ns,
		     uint64_t end_ns, uint64_t events)
{
	double share =
		moment->duration_ns ? (double)(end_ns - begin_ns) / (double)moment->duration_ns : 1;
	const uint64_t row[COLUMN_COUNT] = {
		moment->node,
		moment->thread,
		moment->group,
		kind_of(moment),
		begin_ns / table->slice_ns,
		MAX((end_ns - begin_ns) / table->slice_ns, 1),
		scaled(moment->certain, share),
		scaled(moment->estimated, share),
		events,
	};

	if (memcmp(row, table->row, COLUMN_CERTAIN * sizeof(*row)) != 0) {
		write_row(table);
		memcpy(table->row, row, sizeof(row));
		return;
	}
	for (enum column column = COLUMN_CERTAIN; column < COLUMN_COUNT; column++)
		table->row[column] += row[column];
}

static void put_moment(struct table *table, const struct moment *moment, uint64_t events)
{
	uint64_t begin_ns = moment_begin_ns(moment), end_ns = moment->end_ns;
	uint64_t whole_from_ns =
		begin_ns + MIN(end_ns - begin_ns, table->slice_ns - begin_ns % table->slice_ns);
	uint64_t whole_to_ns = MAX(end_ns - end_ns % table->slice_ns, whole_from_ns);

	put_part(table, moment, begin_ns, whole_from_ns, events);
	if (whole_from_ns < whole_to_ns)
		put_part(table, moment, whole_from_ns, whole_to_ns, 0);
	if (whole_to_ns < end_ns)
		put_part(table, moment, whole_to_ns, end_ns, 0);
}

/* The moment is all of its span, give or take the rounding of a total. */
static bool is_solid(const struct moment *moment)
{
	return moment->duration_ns && !moment->estimated &&
	       moment->certain + NS_PER_US - moment->duration_ns <= 2 * NS_PER_US;
}

/* A long sleep was recorded twice a second. */
static bool continues(const struct moment *moment, const struct moment *next)
{
	return !compare_owners(moment, next) && moment->end_ns == moment_begin_ns(next) &&
	       is_solid(moment) && is_solid(next);
}

json_t *moments_json(const struct profile *profile, const uint32_t *numbers)
{
	static const char *const keys[COLUMN_COUNT] = { "nodeStep", "thread",    "group",
							"kind",     "first",     "slices",
							"certain",  "estimated", "events" };
	size_t count = profile->moments.count;
	AUTO_FREE struct moment *moments =
		alloc_copy(profile->moments.items, count * sizeof(*moments));
	struct table table = { .slice_ns = slice_ns_of(profile) };
	json_t *columns = json_object();

	for (size_t i = 0; i < count; i++)
		moments[i].node = numbers[moments[i].node];
	qsort(moments, count, sizeof(*moments), by_owner_and_time);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		struct moment joined = moments[first];

		for (; end < count && continues(&moments[end - 1], &moments[end]); end++) {
			joined.end_ns = moments[end].end_ns;
			joined.duration_ns += moments[end].duration_ns;
			joined.certain += moments[end].certain;
		}
		put_moment(&table, &joined, end - first);
	}
	write_row(&table);
	for (enum column column = COLUMN_NODE; column < COLUMN_COUNT; column++)
		json_object_set_new(columns, keys[column],
				    page_packed_numbers(&table.columns[column]));
	return json_pack("{so so}", "count", count_json(table.count), "columns", columns);
}
