#include "render/profile/gprof/layout.h"

#include "base/text.h"

/* The most of a name that the short form shows. */
#define SHORT_NAME_BYTES 130

char *gprof_name(struct gprof *gprof, const char *name)
{
	char *shown =
		text_abridged(name, gprof->options->is_short ? SHORT_NAME_BYTES : strlen(name));

	gprof->is_abridged |= !text_equal(shown, name);
	return shown;
}

double gprof_amount(const struct gprof *gprof, uint64_t weight)
{
	return (double)weight / (double)profile_column_unit(gprof->profile).weight;
}

const char *gprof_unit(const struct gprof *gprof)
{
	return profile_column_unit(gprof->profile).name;
}

double gprof_percent(const struct gprof *gprof, uint64_t weight)
{
	uint64_t total = profile_total(gprof->profile);

	return total ? 100 * (double)weight / (double)total : 0;
}
