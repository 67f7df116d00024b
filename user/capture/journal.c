#include "capture/journal.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "base/version.h"
#include "capture/notes.h"

void journal_put_start(struct journal *journal, const char *node, const char *target)
{
	struct record record = { .type = RECORD_START };
	struct utsname system = {};
	bool wants_traces = journal->sources->order.features & FEATURES_OF_TRACES;

	uname(&system);
	record.start = (struct record_start){
		.recorder = "ebprof " EBPROF_VERSION,
		.node = node ?: system.nodename,
		.target = target,
		.unix_time_ns = clock_ns(CLOCK_REALTIME),
		.rate_hz = journal->sources->order.rate_hz,
		.is_traced = wants_traces,
		.refused = wants_traces ? TRACE_ALL & ~journal->sources->traces : 0,
	};
	writer_put(journal->writer, &record);
}

void journal_put_news(struct journal *journal)
{
	for (; journal->steps_put < journal->steps->list.count; journal->steps_put++) {
		const struct step *step = &journal->steps->list.items[journal->steps_put];

		if (!step->has_ended)
			break;
		writer_put(journal->writer,
			   &(struct record){ RECORD_STEP,
					     .step = { step->name, step->parameters, step->command,
						       step->failure, step->unix_time_ns,
						       step->elapsed_ns } });
	}
	while (journal->shortfalls_put < journal->sources->shortfalls.count)
		note(journal->writer, "%s",
		     journal->sources->shortfalls.items[journal->shortfalls_put++]);
}

void journal_note_coverage(struct journal *journal, const struct event_counts *counts)
{
	if (counts->unsampled_ns > counts->cpu_ns / 10)
		note(journal->writer,
		     "%.0f%% of the CPU time has no stack, and is shown as not sampled: without BPF the samples miss %sthreads that run for less than a sample's time",
		     100 * (double)counts->unsampled_ns / (double)counts->cpu_ns,
		     timers_see_kernel(journal->sources->timers) ? "" : "time in the kernel, and ");
}
