/* The lines before gprof's tables, which readers of its format skip. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "render/common/remarks.h"
#include "render/profile/accounts_text.h"
#include "render/profile/gprof/sections.h"
#include "render/profile/metadata.h"

static void print_sources(FILE *out, const struct profile *profile)
{
	const struct source *first = profile->sources.items;

	if (profile->sources.count == 1)
		fprintf(out, "Profile of %s on %s: %.2f s at %" PRIu64 " Hz%s%s\n", first->target,
			first->node, seconds(first->duration_ns), first->rate_hz,
			first->is_part ? ", from " : "",
			first->is_part ? local_text(first->unix_time_ns).text : "");
	else
		fprintf(out, "Profile of %zu recordings: %.2f s in all\n", profile->sources.count,
			seconds(profile->duration_ns));
}

static bool is_sampled(const struct profile *profile)
{
	return profile->view == VIEW_CPU || profile->view == VIEW_EVENT;
}

static void print_counts(FILE *out, const struct profile *profile)
{
	if (is_sampled(profile))
		fprintf(out, "Samples: %" PRIu64 " kept, %" PRIu64 " lost, %" PRIu64 " truncated\n",
			profile->samples_kept, profile->samples_lost, profile->samples_truncated);
	else
		fprintf(out, "%s with stacks: %" PRIu64 ", of which %" PRIu64 " truncated\n",
			views[profile->view].events, profile->samples_kept,
			profile->samples_truncated);
}

static void print_filters(FILE *out, const struct profile *profile)
{
	if (!profile->filters.count)
		return;
	fputs("Filters:", out);
	vec_each (filter, &profile->filters)
		fprintf(out, " %s", *filter);
	fputc('\n', out);
}

static void print_legend(const struct gprof *gprof)
{
	const struct profile *profile = gprof->profile;
	AUTO_FREE char *unit =
		profile->view == VIEW_CPU ? alloc_text("samples")
		: profile_unit(profile) == IN_BYTES
			? alloc_printf("units of %s",
				       bytes_text((double)profile->sample_weight).text)
			: alloc_printf("units of %g %s",
				       gprof_amount(gprof, profile->sample_weight),
				       gprof_unit(gprof));

	fprintf(gprof->out, "\nLegend: %s %s.\n\n",
		profile->calls.count
			? "the figures on arcs are calls where the callee has a count, and otherwise"
			: "calls is blank because sampling does not count calls (record --calls does); the figures on arcs are",
		unit);
}

void gprof_print_summary(const struct gprof *gprof)
{
	const struct profile *profile = gprof->profile;
	CLEANUP(remarks_release) struct remarks remarks = {};
	FILE *out = gprof->out;

	print_sources(out, profile);
	print_arguments(out, profile);
	print_filters(out, profile);
	print_counts(out, profile);
	if (profile->event)
		fprintf(out, "Event: %" PRIu64 " %s%s; --view cpu shows the CPU time\n",
			profile_total(profile), profile->event,
			profile->is_precise ? ", sampled precisely" : "");
	print_work(out, profile);
	print_jvm(out, profile);
	remark_on_profile(&remarks, profile);
	vec_each (remark, &remarks)
		fprintf(out, "%s\n", *remark);
	print_accounts(out, profile);
	print_legend(gprof);
}
