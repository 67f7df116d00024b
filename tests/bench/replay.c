/*
 * replay PID SECONDS: keeps the events of a default recording in memory, then has the recorder
 * handle them at full speed. Prints the samples, and the microseconds of CPU time that each took in
 * the first half, where binaries are read, and in the second. A Python process must outlive this
 * one.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "capture/events.h"
#include "capture/kernel_symbols.h"
#include "capture/sources.h"

#define RATE_HZ    4999
#define POLL_MS    20
#define MIN_EVENTS 1000

struct kept {
	void *event;
	size_t size;
};

static VEC(struct kept) kept;

static int keep_event(void *unused, void *event, size_t size)
{
	(void)unused;
	vec_push(&kept, { alloc_copy(event, size), size });
	return 0;
}

static void expect(void *events, const struct wire_thread *thread)
{
	events_expect(events, thread);
}

static void capture(struct sources *sources, struct events *events, uint64_t duration_ns)
{
	uint64_t start_ns = monotonic_ns();

	events_begin(events, start_ns);
	programs_set_window(sources->programs, (struct wire_window){ start_ns, UINT64_MAX });
	timers_start(sources->timers);
	fputs("capturing\n", stderr);
	while (monotonic_ns() < start_ns + duration_ns) {
		poll(&(struct pollfd){ sources_fd(sources), POLLIN, 0 }, 1, POLL_MS);
		sources_read(sources);
	}
	sources_stop(sources);
}

/* The time is that of all our threads, so it includes deflating and reading DWARF. */
static double replay_us(struct events *events, size_t from, size_t to)
{
	uint64_t before = events_counts(events)->samples;
	uint64_t began_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	for (size_t i = from; i < to; i++)
		events_handle(events, kept.items[i].event, kept.items[i].size);
	events_catch_up(events);
	return (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - began_ns) / 1000 /
	       (double)(events_counts(events)->samples - before);
}

static int replay(pid_t pid, uint64_t duration_ns, struct error *err)
{
	const struct sources_order order = { BACKEND_BPF, FEATURES_OF_CPU | FEATURES_OF_TRACES,
					     RATE_HZ, keep_event, NULL };
	CLEANUP(target_release) struct target target = {};
	CLEANUP(steps_release) struct steps steps = {};
	CLEANUP(sources_close) struct sources sources = {};
	CLEANUP(kernel_symbols_release) struct kernel_symbols symbols = {};
	CLEANUP(writer_cleanup)
	struct writer *writer = writer_new(open("/dev/null", O_WRONLY | O_CLOEXEC), "nowhere", err);

	kernel_symbols_request(&symbols);
	if (!writer || target_of_pids(&target, &(struct pid_list){ &pid, 1, 1 }, err) ||
	    sources_open(&sources, &target, &order, &steps, err))
		return error_result(err);

	CLEANUP(work_cleanup)
	struct work *work = work_open(&DEFAULT_WORK, &target, NULL, sources.programs, err);
	struct events_settings settings = {
		.period_ns = timers_period_ns(sources.timers),
		.traces = sources.traces,
		.tables = programs_tables(sources.programs),
		.kernel = { kernel_symbols_get(&symbols), &(struct symtab){} },
		.work_spec = &DEFAULT_WORK,
		.work = work,
	};
	struct events *events = events_new(writer, sources.changes, settings);
	int result = sources_enrol(&sources, expect, events, err);

	if (!result)
		capture(&sources, events, duration_ns);
	if (!result && kept.count < MIN_EVENTS)
		result = fail(err, ENODATA, "the process hardly ran");
	if (!result) {
		double first_us = replay_us(events, 0, kept.count / 2);
		double second_us = replay_us(events, kept.count / 2, kept.count);

		printf("%" PRIu64 " %f %f\n", events_counts(events)->samples, first_us, second_us);
	}
	events_free(events);
	return result;
}

int main(int argc, char **argv)
{
	struct error err = { .message = "usage: replay PID SECONDS" };

	if (argc == 3 && !replay((pid_t)strtol(argv[1], NULL, 10),
				 (uint64_t)(strtod(argv[2], NULL) * NS_PER_S), &err))
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", err.message);
	return EXIT_FAILURE;
}
