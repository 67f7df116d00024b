#include "capture/run_info.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "base/version.h"

void run_info_put_start(struct run_info *run_info, const char *node, const struct target *target)
{
	struct record record = { .type = RECORD_START };
	struct utsname system = {};
	bool wants_traces = run_info->backend->order.uses & USE_TRACES;

	uname(&system);
	record.start = (struct record_start){
		.recorder = "ebprof " EBPROF_VERSION,
		.node = node ?: system.nodename,
		.target = target->description,
		.unix_time_ns = clock_ns(CLOCK_REALTIME),
		.rate_hz = run_info->backend->order.rate_hz,
		.is_traced = wants_traces,
		.refused = wants_traces ? TRACE_DEFAULT & ~run_info->backend->traces : 0,
		.traces = run_info->backend->traces,
		.since_boot_ns = clock_ns(CLOCK_MONOTONIC),
		.left_out = target->left_out,
	};
	emit(run_info->emitter, &record);
	vec_each (note, &run_info->backend->notes)
		emit(run_info->emitter, &(struct record){ RECORD_NOTE, .note = { *note } });
}

void run_info_put_news(struct run_info *run_info)
{
	for (; run_info->steps_put < run_info->steps->list.count; run_info->steps_put++) {
		const struct step *step = &run_info->steps->list.items[run_info->steps_put];

		if (!step->has_ended)
			break;
		emit(run_info->emitter,
		     &(struct record){ RECORD_STEP,
				       .step = { step->name, step->parameters, step->command,
						 step->failure, step->unix_time_ns,
						 step->elapsed_ns } });
	}
	while (run_info->warnings_put < run_info->backend->warnings.count)
		emit_warning(run_info->emitter, "%s",
			     run_info->backend->warnings.items[run_info->warnings_put++]);
}
