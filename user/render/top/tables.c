#include "render/top/tables.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#define CELL_WIDTH     9
#define ROUND_ROWS     15
#define MAX_NAME_BYTES 300
#define NEEDS_WAITS    "Waits are not traced; 'ebprof doctor' says why, unless --cpu-only was given."

const char *const top_view_names[TOP_VIEWS] = { "functions", "threads", "waits", "peers" };

#define TABLE(subject, columns, absence)                                                           \
	((struct table){ subject, columns, ARRAY_SIZE(columns), absence, .rows = {} })

static double share(uint64_t part, uint64_t whole)
{
	return (double)part / (double)MAX(whole, 1);
}

static const char *name_of(struct table *table, const struct function *function)
{
	AUTO_FREE char *name = text_abridged(function->name, MAX_NAME_BYTES);

	return intern_printf(&table->texts, *function->module ? "%s  (%s)" : "%s%s", name,
			     function->module);
}

static struct table functions_of(const struct profile *profile)
{
	static const struct column columns[] = { { "self", IN_PERCENT },
						 { "total", IN_PERCENT },
						 { "CPUs", IN_THREADS } };
	struct table table =
		TABLE("function", columns,
		      "No CPU time was sampled. The threads and the waits may say more.");

	vec_each (function, &profile->functions)
		if (function->total && function->kind != FUNCTION_PROCESS)
			vec_push(&table.rows,
				 { { share(function->self, profile_total(profile)),
				     share(function->total, profile_total(profile)),
				     share(function->self, profile->duration_ns) },
				   name_of(&table, function),
				   (uint32_t)(function - profile->functions.items) + 1 });
	return table;
}

static struct table threads_of(const struct profile *profile)
{
	static const struct column columns[] = {
		{ "cpu", IN_PERCENT },  { "runqueue", IN_PERCENT }, { "disk", IN_PERCENT },
		{ "lock", IN_PERCENT }, { "other", IN_PERCENT },    { "idle", IN_PERCENT },
		{ "TID", AS_ID }
	};
	struct table table = TABLE("thread", columns, NEEDS_WAITS);

	vec_each (thread, &profile->accounts.threads) {
		struct row row = { .name = intern_printf(&table.texts,
							 text_equal(thread->name, thread->process)
								 ? "%s"
								 : "%s  (%s)",
							 thread->name, thread->process) };

		for (size_t state = 0; state < STATE_COUNT; state++) {
			size_t column = state == STATE_CPU                                    ? 0
					: state == STATE_RUNQUEUE || state == STATE_THROTTLED ? 1
					: state == STATE_DISK                                 ? 2
					: state == STATE_LOCK                                 ? 3
											      : 4;
			uint64_t idle_ns = MIN(thread->idle_ns[state], thread->state_ns[state]);

			row.values[column] +=
				share(thread->state_ns[state] - idle_ns, profile->duration_ns);
			row.values[5] += share(idle_ns, profile->duration_ns);
		}
		row.values[6] = (double)thread->tid;
		vec_push(&table.rows, row);
	}
	return table;
}

static struct table waits_of(const struct profile *profile)
{
	static const struct column columns[] = { { "threads", IN_THREADS } };
	struct table table =
		TABLE("wait", columns,
		      profile->accounts.traces & TRACE_WAITS ? "No thread that had work waited."
							     : NEEDS_WAITS);

	vec_each (wait, &profile->accounts.waits)
		vec_push(&table.rows,
			 { { share(wait->time_ns, profile->duration_ns) },
			   .name = intern_printf(&table.texts, "%s%s%s%s%s", wait->name,
						 wait->function ? " in " : "", wait->function ?: "",
						 wait->holder ? ", held by " : "",
						 wait->holder ?: "") });
	return table;
}

static struct table peers_of(const struct profile *profile)
{
	static const struct column columns[] = {
		{ "awaiting", IN_THREADS }, { "replies/s", AS_RATE },   { "p50", AS_DURATION },
		{ "p99", AS_DURATION },     { "sent/s", AS_BYTE_RATE }, { "got/s", AS_BYTE_RATE }
	};
	struct table table =
		TABLE("peer", columns,
		      profile->accounts.traces & TRACE_NETWORK ? "Nothing was sent or received."
							       : NEEDS_WAITS);
	double per_s = share(NS_PER_S, profile->duration_ns);

	vec_each (peer, &profile->accounts.peers)
		vec_push(&table.rows,
			 { { share(traffic_awaited_ns(&peer->traffic), profile->duration_ns),
			     (double)peer->traffic.replies * per_s,
			     (double)reply_percentile_ns(peer, 0.5),
			     (double)reply_percentile_ns(peer, 0.99),
			     (double)peer->traffic.sent_bytes * per_s,
			     (double)peer->traffic.received_bytes * per_s },
			   .name = intern_printf(&table.texts, "%s%s", peer->name,
						 peer->is_inbound ? "  (a client)" : "") });
	return table;
}

struct table table_of(const struct profile *profile, enum top_view view)
{
	static struct table (*const makers[TOP_VIEWS])(
		const struct profile *) = { functions_of, threads_of, waits_of, peers_of };

	return makers[view](profile);
}

/* A stack that recurses counts once, for the caller of its outermost call. */
struct table table_of_callers(const struct profile *profile, const char *name)
{
	static const struct column columns[] = { { "share", IN_PERCENT }, { "CPUs", IN_THREADS } };
	struct table table = TABLE("caller", columns, "It was not sampled in this interval.");
	AUTO_FREE uint64_t *weights = alloc_zeroed(profile->functions.count, sizeof(*weights));
	CLEANUP(map_free) struct map is_callee = {};
	size_t depth = 0;

	for (uint32_t i = 0; i < profile->functions.count; i++)
		map_set(&is_callee, i,
			profile->functions.items[i].kind != FUNCTION_PROCESS &&
				text_equal(name_of(&table, &profile->functions.items[i]), name));
	for (struct tree_walk walk = {}; profile_walk(profile, &walk);) {
		const struct node *node = &profile->nodes.items[walk.node];

		if (!map_get(&is_callee, node->function))
			continue;
		if (walk.leaving)
			depth--;
		else if (!depth++)
			weights[profile->nodes.items[node->parent].function] += node->total;
	}

	uint64_t total = sum_of(weights, profile->functions.count);

	for (uint32_t i = 0; i < profile->functions.count; i++)
		if (weights[i])
			vec_push(&table.rows,
				 { { share(weights[i], total),
				     share(weights[i], profile->duration_ns) },
				   name_of(&table, &profile->functions.items[i]),
				   profile->functions.items[i].kind == FUNCTION_PROCESS ? 0
											: i + 1 });
	return table;
}

/* Largest first, and then by the columns after that one. */
static int compare_rows(const void *left, const void *right, void *first_column)
{
	const struct row *a = left, *b = right;

	for (size_t column = *(const size_t *)first_column; column < MAX_COLUMNS; column++)
		if (a->values[column] != b->values[column])
			return COMPARE(b->values[column], a->values[column]);
	return strcmp(a->name, b->name);
}

void table_arrange(struct table *table, const char *filter, size_t column)
{
	size_t kept = 0;

	vec_each (row, &table->rows)
		if (strcasestr(row->name, filter))
			table->rows.items[kept++] = *row;
	if (table->rows.count && !kept)
		table->absence = "No name has the filter's text.";
	table->rows.count = kept;
	if (kept)
		qsort_r(table->rows.items, kept, sizeof(struct row), compare_rows, &column);
}

static struct quantity cell_text(const struct column *column, double value)
{
	struct quantity cell = { "-" };

	if (column->form == AS_BYTE_RATE)
		return bytes_text(value);
	if (column->form == AS_DURATION)
		return value ? duration_text((uint64_t)value) : cell;
	if (column->form == IN_PERCENT)
		snprintf(cell.text, sizeof(cell.text), "%.1f%%", 100 * value);
	else
		snprintf(cell.text, sizeof(cell.text), "%.*f", column->form == IN_THREADS ? 2 : 0,
			 value);
	return cell;
}

char *table_line(const struct table *table, const struct row *row, size_t sorted)
{
	char cells[MAX_COLUMNS * (sizeof(struct quantity) + 2)] = "", *end = cells;

	for (size_t i = 0; i < table->column_count; i++)
		end += sprintf(end, "%*s%c", CELL_WIDTH,
			       row ? cell_text(&table->columns[i], row->values[i]).text
				   : table->columns[i].title,
			       !row && i == sorted ? '*' : ' ');
	return alloc_printf("%s %s%s", cells, row ? row->name : table->subject,
			    !row && sorted == table->column_count ? "*" : "");
}

char *top_heading(const struct profile *profile)
{
	const struct source *source = profile->sources.items;

	return alloc_printf(
		"%s  %s on %s: %.1f s, %" PRIu64 " samples, %" PRIu64 " lost, %" PRIu64
		" truncated",
		strchr(local_text(source->unix_time_ns + profile->duration_ns).text, ' ') + 1,
		source->target, source->node, seconds(profile->duration_ns), profile->samples_kept,
		profile->samples_lost, profile->samples_truncated);
}

char *top_states(const struct profile *profile)
{
	const struct accounts *accounts = &profile->accounts;
	char text[(STATE_COUNT + 1) * sizeof(struct quantity)], *end = text;

	if (!(accounts->traces & TRACE_WAITS))
		return alloc_printf("Threads: %.2f cpu",
				    share(profile_total(profile), profile->duration_ns));
	for (size_t state = 0; state < STATE_COUNT; state++) {
		double threads = share(accounts->state_ns[state] - MIN(accounts->idle_ns[state],
								       accounts->state_ns[state]),
				       profile->duration_ns);

		if (state == STATE_CPU || threads >= 0.005)
			end += sprintf(end, "%.2f %s, ", threads, state_names[state]);
	}
	return alloc_printf("Threads: %s%.2f idle", text,
			    share(SUM(accounts->idle_ns), profile->duration_ns));
}

static void print_line(FILE *out, char *line)
{
	fprintf(out, "%s\n", line);
	free(line);
}

void print_top_round(FILE *out, const struct profile *profile)
{
	print_line(out, top_heading(profile));
	print_line(out, top_states(profile));
	for (enum top_view view = 0; view < TOP_VIEWS; view++) {
		CLEANUP(table_release) struct table table = table_of(profile, view);

		if (!table.rows.count)
			continue;
		table_arrange(&table, "", 0);
		fputc('\n', out);
		print_line(out, table_line(&table, NULL, SIZE_MAX));
		for (size_t i = 0; i < MIN(table.rows.count, ROUND_ROWS); i++)
			print_line(out, table_line(&table, &table.rows.items[i], 0));
		if (table.rows.count > ROUND_ROWS)
			fprintf(out, "  and %zu more\n", table.rows.count - ROUND_ROWS);
	}
	fputc('\n', out);
}

void table_release(struct table *table)
{
	vec_free(&table->rows);
	intern_free(&table->texts);
}
