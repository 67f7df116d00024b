#include "capture/features.h"

#include "base/text.h"
#include "recording/records.h"

/* clang-format off */
const struct feature_row features[FEATURE_COUNT] = {
	[FEATURE_SAMPLES] = { "on_sample,enrol_threads,on_fork,on_exec,on_exit,list_totals,count_reads",
		.gives = "recording with BPF" },
	[FEATURE_WAITS] = { "on_switch,on_wakeup,on_first_wakeup,on_rename,catch_waits",
		"the wall and wait views", .trace = TRACE_WAITS },
	[FEATURE_KERNEL_LOCKS] = { "on_lock_begin,on_lock_end",
		.gives = "telling waits for kernel locks from others" },
	[FEATURE_RECLAIM] = { "on_reclaim_begin,on_reclaim_end",
		.gives = "time spent reclaiming memory" },
	[FEATURE_LIMIT_RECLAIM] = { "on_limit_begin,on_limit_end",
		"time spent reclaiming memory under a cgroup's limit", .is_minor = true },
	[FEATURE_IO] = { "on_bio_queue,on_issue,on_complete,on_bio_complete",
		"the io view", .trace = TRACE_IO },
	[FEATURE_WRITEBACK] = { "on_dirty",
		.gives = "charging writeback to the process that wrote" },
	[FEATURE_MEMORY] = { "on_resident",
		"the memory view", .trace = TRACE_MEMORY },
	[FEATURE_SOCKETS] = { "on_receive,on_send",
		"the cheaper way to count bytes from sockets", .is_minor = true },
	[FEATURE_SYSTEM_CALLS] = { "on_system_call",
		.gives = "counting bytes as work, and timing replies" },
	[FEATURE_CALLS] = { "on_call",
		.gives = "--calls" },
	[FEATURE_WORK_CALLS] = { "on_work_call",
		.gives = "--work calls:" },
};
/* clang-format on */

enum feature feature_of_program(const char *name)
{
	for (enum feature feature = FEATURE_SAMPLES; feature < FEATURE_COUNT; feature++)
		if (text_list_has(features[feature].programs, name))
			return feature;
	return FEATURE_SAMPLES;
}

unsigned features_traces(unsigned set)
{
	unsigned traces = 0;

	for (enum feature feature = FEATURE_SAMPLES; feature < FEATURE_COUNT; feature++)
		traces |= set >> feature & 1 ? features[feature].trace : 0;
	return traces;
}
