#include "profile/overview.h"

#include <errno.h>

#include "base/clock.h"

#define EXACT_PRECISION 2

void overview_init(struct overview *overview, const char *path,
		   const struct profile_options *options)
{
	*overview = (struct overview){ .node = "[unknown]",
				       .target = "[unknown]",
				       .warnings = { .selection = options,
						     .max_notes = MAX_PROFILE_NOTES } };
	overview->path = intern_printable(&overview->texts, path);
}

/*
 * The rate, and whether it was traced, also follow from the events, in case the start is damaged.
 */
void overview_add(struct overview *overview, const struct record *record)
{
	overview->end_ns = MAX(overview->end_ns, record->time_ns);
	warnings_add(&overview->warnings, &overview->texts, record);
	if (record->type == RECORD_START) {
		overview->node = intern_printable(&overview->texts, record->start.node);
		overview->target = intern_printable(&overview->texts, record->start.target);
		overview->rate_hz = record->start.rate_hz;
		overview->unix_time_ns = record->start.unix_time_ns;
		overview->is_part = record->start.extent != EXTENT_WHOLE;
		overview->left_out = record->start.left_out;
		overview->refused = record->start.refused & TRACE_ALL;
		overview->traces = start_traces(&record->start);
	} else if (record->type == RECORD_EVENT) {
		overview->event = intern_printable(&overview->texts, record->event.name);
		overview->is_precise = record->event.precision >= EXACT_PRECISION;
	} else if (record->type == RECORD_EVENT_SAMPLE && !overview->event) {
		overview->event = "events";
	} else if (record->type == RECORD_ALLOCATION) {
		overview->traces |= TRACE_HEAP;
	} else if (record->type == RECORD_STATES) {
		overview->traces |= TRACE_BASIC & ~overview->refused;
	} else if (record->type == RECORD_SAMPLE && !overview->rate_hz &&
		   record->sample.weight_ns) {
		overview->rate_hz = NS_PER_S / record->sample.weight_ns;
	}
}

int overview_check_view(const struct overview *overview, const struct view *view, struct error *err)
{
	if (view->unit == IN_EVENTS && !overview->event)
		return fail(err, ENODATA, "%s has no event view; record with -e EVENT",
			    overview->path);
	if (view->trace & TRACE_HEAP & ~overview->traces)
		return fail(err, ENODATA, "%s has no %s view; record with --heap", overview->path,
			    view->name);
	if (view->trace & overview->refused)
		return fail(
			err, ENODATA,
			"%s has no %s view: that could not be recorded. 'ebprof report' gives the reason and the cure",
			overview->path, view->name);
	if (view->trace & ~overview->traces && overview->traces & TRACE_DEFAULT)
		return fail(err, ENODATA,
			    "%s has no %s view, because an older ebprof made it; record again",
			    overview->path, view->name);
	if (view->trace & ~overview->traces)
		return fail(
			err, ENODATA,
			"%s has only CPU samples, so there is no %s view; record without --cpu-only",
			overview->path, view->name);
	return 0;
}

void overview_release(struct overview *overview)
{
	warnings_release(&overview->warnings);
	intern_free(&overview->texts);
}
