/* The flat profile: each function's own time. */
#include "render/gprof.h"

static const char explanation[] =
	"\n"
	"% time      This function's share of all the time in the profile.\n"
	"cumulative  The self seconds of this row and of those above it.\n"
	"self        Time in the function's own code, leaving out what it calls.\n"
	"calls       Blank, as are the two columns after it: calls were not counted.\n"
	"name        Kernel functions end in _[k]. module+0xSTART is a function with no\n"
	"            symbol, and [module] is code whose bounds are unknown too.\n";

static bool is_chosen(const struct table_choice *choice, const struct function *function)
{
	return (!choice->only.count || function_is_among(function, &choice->only)) &&
	       !function_is_among(function, &choice->except);
}

void gprof_print_flat(const struct gprof *gprof)
{
	const struct profile *profile = gprof->profile;
	size_t count;
	AUTO_FREE const struct function **order = profile_by_self(profile, &count);
	uint64_t cumulative = 0;
	FILE *out = gprof->out;

	fprintf(out, "Flat profile:\n\nEach sample counts as %g %s.\n",
		gprof_amount(gprof, profile->sample_weight), gprof_unit(gprof));
	if (!profile_total(profile))
		fputs(" no time accumulated\n\n", out);
	fprintf(out,
		"  %%   cumulative   self              self     total           \n"
		" time  %8s  %8s    calls  Ts/call  Ts/call  name    \n",
		gprof_unit(gprof), gprof_unit(gprof));
	for (size_t i = 0; i < count; i++) {
		const struct function *function = order[i];

		/* A function that was asked for by name is shown even with no time of its own. */
		if (!is_chosen(&gprof->options->flat, function) ||
		    !(function->self || gprof->options->flat.only.count))
			continue;
		cumulative += function->self;
		fprintf(out, "%6.2f %9.*f %8.*f%29s%s\n", gprof_percent(gprof, function->self),
			gprof->decimals, gprof_amount(gprof, cumulative), gprof->decimals,
			gprof_amount(gprof, function->self), "",
			gprof->labels[function - profile->functions.items]);
	}
	if (!gprof->options->brief)
		fputs(explanation, out);
}
