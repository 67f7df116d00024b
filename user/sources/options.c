#include "sources/options.h"

#include "base/text.h"
#include "kernel/feature.h"

bool work_spec_parse(struct work_spec *spec, const char *text)
{
	const char *colon = strchr(text, ':');

	*spec = (struct work_spec){ WORK_BYTES, text, colon ? colon + 1 : "" };
	if (text_starts(text, "calls:"))
		spec->kind = WORK_CALLS;
	else if (text_starts(text, "file:"))
		spec->kind = WORK_FILE;
	return spec->kind == WORK_BYTES ? text_equal(text, "bytes") : *spec->subject != 0;
}

unsigned source_options_uses(const struct source_options *options)
{
	return USE_ALWAYS | (options->cpu_only ? 0 : USE_TRACES) |
	       (options->heap_budget_percent ? USE_HEAP : 0) | (options->event ? USE_EVENT : 0) |
	       (options->calls.patterns.count ? USE_CALLS : 0) |
	       (options->work.kind == WORK_CALLS ? USE_WORK_CALLS : 0);
}
