/* The flat profile: each function's own time. */
#include <inttypes.h>

#include "base/text.h"
#include "render/profile/gprof/sections.h"

#define SHORT_ROWS 25
/* With less of it than this, an unnamed function's main caller is one of several. */
#define SOLE_CALLER_SHARE 0.9

static const char explanation[] =
	"\n"
	"% time      This function's share of all the time in the profile.\n"
	"cumulative  The self seconds of this row and of those above it.\n"
	"self        Time in the function's own code, leaving out what it calls.\n"
	"calls       How often other functions called it, if record --calls counted that.\n"
	"            The next two columns are its self and its total time for each call.\n"
	"name        Kernel functions end in _[k]. module+0xSTART is a function with no\n"
	"            symbol, and [module] is code whose bounds are unknown too. Those are\n"
	"            followed by their nearest named caller.\n";

static const char ranking_explanation[] =
	"In this view a stack's time goes to the innermost function of the program's own,\n"
	"and all waiting for work to one row. The call graph has the whole stacks.\n";

static const char bytes_explanation[] =
	"In this view, \"time\" means bytes. A stack's bytes go to the innermost function\n"
	"of the program's own. The call graph has the whole stacks.\n";

struct row {
	const struct function *function;
	uint64_t self;
	bool is_idle;
};

struct rows {
	struct row *items;
	size_t count, capacity;
};

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(a->is_idle, b->is_idle) ?: COMPARE(b->self, a->self) ?:
	       COMPARE(b->function->calls, a->function->calls) ?:
	       COMPARE(b->function->total, a->function->total) ?:
	       strcmp(a->function->name, b->function->name) ?: COMPARE(a->function, b->function);
}

static struct rows rows_of(const struct profile *profile)
{
	AUTO_FREE uint64_t *self = profile_ranked_selves(profile);
	struct rows rows = {};

	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct function *function = &profile->functions.items[i];

		if ((self[i] || function->total || function->calls) &&
		    function->kind != FUNCTION_PROCESS)
			vec_push(&rows, { function, self[i],
					  function->kind == FUNCTION_MARKER &&
						  text_equal(function->name, IDLE_LABEL) });
	}
	vec_sort(&rows, compare_rows);
	return rows;
}

static bool is_chosen(const struct table_choice *choice, const struct function *function)
{
	return (!choice->only.count || function_is_among(function, &choice->only)) &&
	       !function_is_among(function, &choice->except);
}

static uint64_t outer_calls(const struct function *function)
{
	return function->counting == CALLS_EXACT ? function->calls - function->self_calls : 0;
}

struct call_unit {
	const char *name;
	double scale;
};

/* The largest in which the longest call is 1 or more. With no calls at all, gprof's is Ts. */
static struct call_unit choose_unit(const struct gprof *gprof)
{
	static const struct call_unit units[] = {
		{ " s", 1 }, { "ms", 1e3 }, { "us", 1e6 }, { "ns", 1e9 }
	};
	double longest = 0;

	vec_each (function, &gprof->profile->functions)
		if (outer_calls(function))
			longest = MAX(longest, gprof_amount(gprof, function->total) /
						       (double)outer_calls(function));
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (longest * units[i].scale >= 1)
			return units[i];
	return (struct call_unit){ "Ts", 0 };
}

static void print_calls(const struct gprof *gprof, const struct row *row, double scale)
{
	const struct function *function = row->function;
	uint64_t calls = outer_calls(function);

	if (calls)
		fprintf(gprof->out, " %8" PRIu64 " %8.2f %8.2f  ", calls,
			scale * gprof_amount(gprof, row->self) / (double)calls,
			scale * gprof_amount(gprof, function->total) / (double)calls);
	else
		fprintf(gprof->out, "%29s", "");
}

static void print_label(struct gprof *gprof, const struct function *function)
{
	AUTO_FREE char *caller =
		function->named_caller ? gprof_name(gprof, function->named_caller) : NULL;

	fputs(gprof->labels[function - gprof->profile->functions.items], gprof->out);
	if (caller && function->named_caller_share >= SOLE_CALLER_SHARE)
		fprintf(gprof->out, "  (under %s)", caller);
	else if (caller)
		fprintf(gprof->out, "  (%.0f%% under %s)", 100 * function->named_caller_share,
			caller);
	fputc('\n', gprof->out);
}

void gprof_print_flat(struct gprof *gprof)
{
	const struct profile *profile = gprof->profile;
	struct rows rows = rows_of(profile);
	struct call_unit unit = choose_unit(gprof);
	uint64_t cumulative = 0;
	size_t count = 0;
	FILE *out = gprof->out;

	fprintf(out, "Flat profile:\n\nEach sample counts as %g %s.\n",
		gprof_amount(gprof, profile->sample_weight), gprof_unit(gprof));
	if (!profile_total(profile))
		fputs(" no time accumulated\n\n", out);
	fprintf(out,
		"  %%   cumulative   self              self     total           \n"
		" time  %8s  %8s    calls  %s/call  %s/call  name    \n",
		gprof_unit(gprof), gprof_unit(gprof), unit.name, unit.name);
	vec_each (row, &rows) {
		const struct function *function = row->function;

		/* A function that was asked for by name is shown even with no time of its own. */
		if (!is_chosen(&gprof->options->flat, function) ||
		    !(row->self || function->calls || gprof->options->flat.only.count))
			continue;
		if (++count > SHORT_ROWS && gprof->options->is_short)
			continue;
		cumulative += row->self;
		fprintf(out, "%6.2f %9.*f %8.*f", gprof_percent(gprof, row->self), gprof->decimals,
			gprof_amount(gprof, cumulative), gprof->decimals,
			gprof_amount(gprof, row->self));
		print_calls(gprof, row, unit.scale);
		print_label(gprof, function);
	}
	if (count > SHORT_ROWS && gprof->options->is_short) {
		fprintf(out, "%6.2f%48sin %zu more\n",
			gprof_percent(gprof, profile_total(profile) - cumulative), "",
			count - SHORT_ROWS);
		gprof->is_abridged = true;
	}
	if (!gprof->options->brief)
		fprintf(out, "%s%s", explanation,
			!views[profile->view].ranks_callers ? ""
			: profile_unit(profile) == IN_BYTES ? bytes_explanation
							    : ranking_explanation);
	vec_free(&rows);
}
