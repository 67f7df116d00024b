#include "capture/recorder.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/version.h"
#include "capture/programs.h"
#include "capture/timers.h"

#define STEP_NS  (50 * NS_PER_MS)
#define FLUSH_NS (750 * NS_PER_MS)
/* An event may be this much older than one that reached the ring before it. */
#define DISORDER_NS (250 * NS_PER_MS)

/* The ring holds about a second of typical samples from every CPU. */
#define TYPICAL_SAMPLE_BYTES 8192
#define MIN_RING_BYTES       (16U << 20)
#define MAX_RING_BYTES       (256U << 20)

/* A recorder that waits its turn behind a busy target loses samples. It uses no more CPU for this.
 */
#define RECORDER_NICENESS (-10)

struct recorder {
	struct target *target;
	struct recorder_options options;
	struct programs *programs;
	struct changes *changes;
	struct timers *timers;
	struct ring_buffer *ring;
	struct writer *writer;
	struct events *events;
	uint64_t start_ns, end_ns;
	uint64_t next_flush_ns;
	uint64_t yield_ns;   /* when reading the ring must pause, even if it is not empty */
	uint64_t handled_ns; /* how far the reading has come */
};

static size_t ring_bytes(uint32_t rate_hz)
{
	size_t wanted =
		(size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1) * rate_hz * TYPICAL_SAMPLE_BYTES;
	size_t size = MIN_RING_BYTES;

	while (size < MIN(wanted, MAX_RING_BYTES))
		size *= 2;
	return size;
}

static int on_event(void *context, void *event, size_t size)
{
	struct recorder *recorder = context;

	events_handle(recorder->events, event, size);
	recorder->handled_ns = ((const struct wire_header *)event)->time_ns;
	return monotonic_ns() < recorder->yield_ns ? 0 : -EAGAIN;
}

struct recorder *recorder_open(struct target *target, const struct recorder_options *options,
			       struct error *err)
{
	CLEANUP(recorder_cleanup) struct recorder *recorder = alloc_zeroed(1, sizeof(*recorder));

	recorder->target = target;
	recorder->options = *options;
	recorder->programs = programs_load(target, ring_bytes(options->rate_hz), err);
	if (!recorder->programs)
		return NULL;
	recorder->timers =
		timers_open(options->rate_hz, programs_sample_fd(recorder->programs), err);
	recorder->changes = recorder->timers ? changes_open(err) : NULL;
	if (!recorder->changes)
		return NULL;
	recorder->ring =
		ring_buffer__new(programs_ring_fd(recorder->programs), on_event, recorder, NULL);
	if (!recorder->ring) {
		error_set(err, errno, "cannot map the ring buffer: %m");
		return NULL;
	}
	return TAKE(recorder);
}

static void on_enrolled(void *events, const struct wire_thread *thread)
{
	events_expect(events, thread);
}

static void put_start(struct recorder *recorder)
{
	struct record record = { .type = RECORD_START };
	struct utsname system = {};

	uname(&system);
	record.start = (struct record_start){
		.recorder = "ebprof " EBPROF_VERSION,
		.node = recorder->options.node ?: system.nodename,
		.target = recorder->target->description,
		.unix_time_ns = clock_ns(CLOCK_REALTIME),
		.rate_hz = recorder->options.rate_hz,
	};
	writer_put(recorder->writer, &record);
}

int recorder_start(struct recorder *recorder, struct writer *writer, struct error *err)
{
	struct events_settings settings = {
		.period_ns = NS_PER_S / recorder->options.rate_hz,
		.any_process = !recorder->target->tgids.count,
	};

	setpriority(PRIO_PROCESS, 0, MIN(RECORDER_NICENESS, getpriority(PRIO_PROCESS, 0)));
	recorder->writer = writer;
	recorder->events = events_new(writer, recorder->changes, settings);
	if (programs_enrol(recorder->programs, on_enrolled, recorder->events, err))
		return error_result(err);
	put_start(recorder);
	writer_flush(writer);
	recorder->start_ns = monotonic_ns();
	recorder->next_flush_ns = recorder->start_ns + FLUSH_NS;
	events_begin(recorder->events, recorder->start_ns);
	timers_start(recorder->timers);
	return 0;
}

struct recorder_status recorder_status(const struct recorder *recorder)
{
	const struct event_counts *counts = events_counts(recorder->events);
	struct wire_losses losses = programs_losses(recorder->programs);
	struct recorder_status status = {
		.elapsed_ns = (recorder->end_ns ?: monotonic_ns()) - recorder->start_ns,
		.progress = {
			.samples_kept = counts->samples,
			.samples_lost = losses.samples,
			.mappings_lost = changes_lost(recorder->changes),
			.threads_lost = losses.threads,
		},
	};

	memcpy(status.cuts, counts->cuts, sizeof(status.cuts));
	return status;
}

static void put_progress(struct recorder *recorder)
{
	struct recorder_status status = recorder_status(recorder);

	writer_put(recorder->writer, &(struct record){ RECORD_PROGRESS, status.elapsed_ns,
						       .progress = status.progress });
}

static void read_ring(struct recorder *recorder, uint64_t yield_ns)
{
	uint64_t began_ns = monotonic_ns();

	recorder->yield_ns = yield_ns;
	changes_collect(recorder->changes);
	if (ring_buffer__consume(recorder->ring) >= 0)
		recorder->handled_ns = MAX(recorder->handled_ns, began_ns);
}

static void wait_for_work(struct recorder *recorder, int wake_fd, uint64_t until_ns)
{
	const struct target *target = recorder->target;
	struct pollfd sources[] = {
		{ wake_fd, POLLIN, 0 },
		{ ring_buffer__epoll_fd(recorder->ring), POLLIN, 0 },
		{ changes_fd(recorder->changes), POLLIN, 0 },
		{ target->pidfds.count ? *vec_last(&target->pidfds) : -1, POLLIN, 0 },
	};
	uint64_t now_ns = monotonic_ns();
	struct timespec timeout = { .tv_nsec = (long)(CLAMP(until_ns, now_ns, now_ns + STEP_NS) -
						      now_ns) };

	ppoll(sources, ARRAY_SIZE(sources), &timeout, NULL);
}

const char *recorder_step(struct recorder *recorder, int wake_fd)
{
	uint64_t duration_ns = recorder->options.duration_ns;
	uint64_t deadline_ns = duration_ns ? recorder->start_ns + duration_ns : UINT64_MAX;
	uint64_t shuffle_ns = timers_shuffle(recorder->timers, monotonic_ns());
	struct error ignored;

	wait_for_work(recorder, wake_fd, MIN(deadline_ns, shuffle_ns));
	if (target_is_gone(recorder->target))
		return "the target exited";
	if (monotonic_ns() >= deadline_ns)
		return "the time was up";
	read_ring(recorder, monotonic_ns() + STEP_NS);
	if (monotonic_ns() >= recorder->next_flush_ns) {
		recorder->next_flush_ns = monotonic_ns() + FLUSH_NS;
		put_progress(recorder);
		writer_flush(recorder->writer);
		events_settle(recorder->events,
			      MAX(recorder->handled_ns, DISORDER_NS) - DISORDER_NS);
		/* With a duration the user may be waiting for the next job to enter the cgroup. */
		if (!duration_ns && target_has_emptied(recorder->target))
			return "the target exited";
	}
	return writer_check(recorder->writer, &ignored) ? "a write failed" : NULL;
}

void recorder_finish(struct recorder *recorder, const char *reason)
{
	timers_stop(recorder->timers);
	recorder->end_ns = monotonic_ns();
	read_ring(recorder, UINT64_MAX);
	put_progress(recorder);
	writer_put(recorder->writer,
		   &(struct record){ RECORD_END, recorder->end_ns - recorder->start_ns,
				     .end = { reason } });
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	timers_free(recorder->timers);
	ring_buffer__free(recorder->ring);
	programs_free(recorder->programs);
	events_free(recorder->events);
	changes_free(recorder->changes);
	free(recorder);
}
