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
#include "capture/pipeline.h"
#include "kernel/backend.h"
#include "kernel/kernel_symbols.h"
#include "sources/sources.h"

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

static void expect(void *pipeline, const struct wire_thread *thread)
{
	pipeline_expect(pipeline, thread);
}

static void capture(struct backend *backend, struct pipeline *pipeline, uint64_t duration_ns)
{
	uint64_t start_ns = monotonic_ns();

	pipeline_start(pipeline, start_ns);
	programs_set_window(backend->programs, (struct wire_window){ start_ns, UINT64_MAX });
	timers_start(backend->timers);
	fputs("capturing\n", stderr);
	while (monotonic_ns() < start_ns + duration_ns) {
		poll(&(struct pollfd){ backend_fd(backend), POLLIN, 0 }, 1, POLL_MS);
		backend_read(backend, keep_event, NULL);
	}
	backend_stop(backend);
}

/* The time is that of all our threads, so it includes deflating and reading DWARF. */
static double replay_us(struct pipeline *pipeline, size_t from, size_t to)
{
	uint64_t before = pipeline_context(pipeline)->totals.samples;
	uint64_t began_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	for (size_t i = from; i < to; i++)
		pipeline_handle(pipeline, kept.items[i].event, kept.items[i].size);
	stacks_poll(pipeline_context(pipeline)->stacks, false);
	return (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - began_ns) / 1000 /
	       (double)(pipeline_context(pipeline)->totals.samples - before);
}

static int replay(pid_t pid, uint64_t duration_ns, struct error *err)
{
	const struct source_options options = { .work = DEFAULT_WORK };
	CLEANUP(target_release) struct target target = {};
	CLEANUP(steps_release) struct steps steps = {};
	CLEANUP(backend_close) struct backend backend = {};
	CLEANUP(kernel_symbols_release) struct kernel_symbols symbols = {};
	CLEANUP(writer_cleanup)
	struct writer *writer = writer_new(open("/dev/null", O_WRONLY | O_CLOEXEC), "nowhere", err);

	kernel_symbols_request(&symbols);
	if (!writer || target_of_pids(&target, &(struct pid_list){ &pid, 1, 1 }, false, err))
		return error_result(err);

	const struct backend_order order = { BACKEND_BPF, target_scope(&target), sources_features(),
					     source_options_uses(&options), .rate_hz = RATE_HZ };

	if (backend_open(&backend, &order, &steps, err))
		return error_result(err);

	CLEANUP(emitter_release)
	struct emitter emitter = { file_sink(writer), .start_ns = UINT64_MAX };
	const struct source_context context = { &options,
						&target,
						backend.programs,
						backend.traces,
						timers_period_ns(backend.timers),
						.emitter = &emitter };
	struct pipeline *pipeline = pipeline_open(context, backend.changes, err);

	pipeline_prepare(pipeline,
			 (struct kernel_code){ kernel_symbols_get(&symbols), &(struct symtab){} });

	int result = backend_enrol(&backend, expect, pipeline, err);

	if (!result)
		capture(&backend, pipeline, duration_ns);
	if (!result && kept.count < MIN_EVENTS)
		result = fail(err, ENODATA, "the process hardly ran");
	if (!result) {
		double first_us = replay_us(pipeline, 0, kept.count / 2);
		double second_us = replay_us(pipeline, kept.count / 2, kept.count);

		printf("%" PRIu64 " %f %f\n", pipeline_context(pipeline)->totals.samples, first_us,
		       second_us);
	}
	pipeline_free(pipeline);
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
