#include "capture/recorder.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/version.h"
#include "capture/programs.h"
#include "capture/survey.h"
#include "capture/timers.h"
#include "capture/waits.h"
#include "host/secrets.h"

#define STEP_NS (50 * NS_PER_MS)
/* How often totals are read, the timeline gets a point, and the file is flushed. */
#define TICK_NS (500 * NS_PER_MS)
/* How many stacks one catch takes at most, and how many catches may be needed to get them all. */
#define CATCH_ROOM  1000
#define MAX_CATCHES 100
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
	struct work *work;
	struct calls *calls;
	struct survey *survey;
	struct recorder_status last; /* once the kernel's side has gone */
	uint64_t start_ns, end_ns;
	uint64_t next_tick_ns, next_catch_ns, next_survey_ns;
	uint64_t random;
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
	const struct programs_settings settings = {
		.ring_bytes = ring_bytes(options->rate_hz),
		.period_ns = NS_PER_S / options->rate_hz,
		.counts_calls = options->calls.patterns.count,
		.counts_work_calls = options->work.kind == WORK_CALLS,
		.traces = !options->cpu_only,
	};

	recorder->target = target;
	recorder->options = *options;
	recorder->programs = programs_load(target, &settings, err);
	recorder->work = recorder->programs ? work_open(&options->work, target, options->command,
							recorder->programs, err)
					    : NULL;
	if (recorder->work && settings.counts_calls)
		recorder->calls = calls_open(&recorder->options.calls, target, options->command,
					     recorder->programs, err);
	if (!recorder->work || (settings.counts_calls && !recorder->calls))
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
		.is_traced = !recorder->options.cpu_only,
	};
	writer_put(recorder->writer, &record);
}

static void begin_survey(struct recorder *recorder)
{
	AUTO_FREE char *arguments =
		recorder->options.command ? arguments_masked(recorder->options.command) : NULL;

	recorder->survey = survey_new(recorder->writer);
	survey_put(recorder->survey, "work", recorder->options.work.text);
	survey_put(recorder->survey, "counted_calls",
		   recorder->calls ? recorder->options.calls.patterns.items[0] : "none");
	/* Until its exec, a command's process is a copy of ours. */
	if (arguments)
		survey_put(recorder->survey, "process.arguments", arguments);
	else
		survey_process(recorder->survey, events_counts(recorder->events)->busiest);
}

static void read_ring(struct recorder *recorder, uint64_t yield_ns)
{
	uint64_t began_ns = monotonic_ns();

	recorder->yield_ns = yield_ns;
	changes_collect(recorder->changes);
	if (ring_buffer__consume(recorder->ring) >= 0)
		recorder->handled_ns = MAX(recorder->handled_ns, began_ns);
}

/* So that no wait that crosses the start or the end goes without its stack. */
static void catch_every_wait(struct recorder *recorder)
{
	bool is_done = recorder->options.cpu_only;

	for (int i = 0; !is_done && i < MAX_CATCHES; i++) {
		is_done = programs_catch_waits(recorder->programs,
					       (struct wire_catch){ .room = CATCH_ROOM });
		read_ring(recorder, monotonic_ns() + TICK_NS);
	}
}

static void plan_catch(struct recorder *recorder, uint64_t now_ns)
{
	double gap_ns = random_between(&recorder->random, CATCH_MIN_GAP_NS, CATCH_MAX_GAP_NS);

	recorder->next_catch_ns =
		recorder->options.cpu_only ? UINT64_MAX : now_ns + (uint64_t)gap_ns;
}

int recorder_prepare(struct recorder *recorder, struct writer *writer, struct error *err)
{
	AUTO_FREE char *own_programs = programs_tags(recorder->programs);
	struct events_settings settings = {
		.own_programs = own_programs,
		.period_ns = NS_PER_S / recorder->options.rate_hz,
		.traces = !recorder->options.cpu_only,
		.tables = programs_tables(recorder->programs),
		.any_process = !recorder->target->tgids.count,
		.work_spec = &recorder->options.work,
		.work = recorder->work,
		.calls = recorder->calls,
	};

	setpriority(PRIO_PROCESS, 0, MIN(RECORDER_NICENESS, getpriority(PRIO_PROCESS, 0)));
	recorder->writer = writer;
	recorder->events = events_new(writer, recorder->changes, settings);
	if (programs_enrol(recorder->programs, on_enrolled, recorder->events, err))
		return error_result(err);
	catch_every_wait(recorder);
	return 0;
}

void recorder_idle(struct recorder *recorder)
{
	if (!recorder->programs)
		return;
	read_ring(recorder, UINT64_MAX);
	events_settle(recorder->events, recorder->handled_ns);
}

void recorder_start(struct recorder *recorder)
{
	put_start(recorder);
	begin_survey(recorder);
	writer_flush(recorder->writer);
	timers_start(recorder->timers);
	recorder->random = recorder->start_ns = monotonic_ns();
	recorder->next_tick_ns = recorder->start_ns + TICK_NS;
	programs_set_window(recorder->programs,
			    (struct wire_window){ recorder->start_ns, UINT64_MAX });
	events_begin(recorder->events, recorder->start_ns);
	plan_catch(recorder, recorder->start_ns);
	/* The first catch read the binaries; this one gets the waits that began meanwhile. */
	catch_every_wait(recorder);
}

struct recorder_status recorder_status(const struct recorder *recorder)
{
	if (!recorder->programs)
		return recorder->last;

	const struct event_counts *counts = events_counts(recorder->events);
	struct wire_losses losses = programs_losses(recorder->programs);
	struct recorder_status status = {
		.elapsed_ns = (recorder->end_ns ?: monotonic_ns()) - recorder->start_ns,
		.progress = {
			.samples_kept = counts->samples,
			.samples_lost = losses.samples,
			.mappings_lost = changes_lost(recorder->changes),
			.threads_lost = losses.threads,
			.traces_lost = losses.traces,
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

static void put_totals(struct recorder *recorder, uint64_t now_ns, uint64_t yield_ns)
{
	programs_list_totals(recorder->programs);
	read_ring(recorder, yield_ns);
	events_put_totals(recorder->events, now_ns);
	put_progress(recorder);
}

static void tick(struct recorder *recorder, uint64_t now_ns)
{
	recorder->next_tick_ns += (now_ns - recorder->next_tick_ns) / TICK_NS * TICK_NS + TICK_NS;
	put_totals(recorder, now_ns, now_ns + STEP_NS);
	/* Less and less often: a process finds its cgroup and opens its files early in life. */
	if (now_ns >= recorder->next_survey_ns) {
		survey_process(recorder->survey, events_counts(recorder->events)->busiest);
		recorder->next_survey_ns = now_ns + (now_ns - recorder->start_ns) / 2;
	}
	writer_flush(recorder->writer);
	events_settle(recorder->events, MAX(recorder->handled_ns, DISORDER_NS) - DISORDER_NS);
}

const char *recorder_step(struct recorder *recorder, int wake_fd)
{
	uint64_t duration_ns = recorder->options.duration_ns;
	uint64_t deadline_ns = duration_ns ? recorder->start_ns + duration_ns : UINT64_MAX;
	uint64_t shuffle_ns = timers_shuffle(recorder->timers, monotonic_ns());
	struct error ignored;

	wait_for_work(recorder, wake_fd,
		      MIN(MIN(deadline_ns, shuffle_ns),
			  MIN(recorder->next_tick_ns, recorder->next_catch_ns)));

	uint64_t now_ns = monotonic_ns();

	if (target_is_gone(recorder->target))
		return END_OF_TARGET;
	if (now_ns >= deadline_ns)
		return END_OF_TIME;
	if (now_ns >= recorder->next_catch_ns) {
		programs_catch_waits(recorder->programs,
				     (struct wire_catch){ CATCH_MIN_AGE_NS, CATCH_ROOM });
		plan_catch(recorder, now_ns);
	}
	events_catch_up(recorder->events);
	if (now_ns < recorder->next_tick_ns) {
		read_ring(recorder, now_ns + STEP_NS);
		return NULL;
	}
	tick(recorder, now_ns);
	/* With a duration the user may be waiting for the next job to enter the cgroup. */
	if (!duration_ns && target_has_emptied(recorder->target))
		return END_OF_TARGET;
	return writer_check(recorder->writer, &ignored) ? "a write failed" : NULL;
}

void recorder_stop(struct recorder *recorder)
{
	catch_every_wait(recorder);
	recorder->end_ns = monotonic_ns();
	programs_set_window(recorder->programs,
			    (struct wire_window){ recorder->start_ns, recorder->end_ns });
	events_end(recorder->events, recorder->end_ns);
	timers_stop(recorder->timers);
	read_ring(recorder, UINT64_MAX);
	put_totals(recorder, recorder->end_ns, UINT64_MAX);
	survey_process(recorder->survey, events_counts(recorder->events)->busiest);
	survey_machine(recorder->survey);
	events_finish(recorder->events);
	recorder->last = recorder_status(recorder);
	writer_flush(recorder->writer);
}

void recorder_unload(struct recorder *recorder)
{
	timers_free(TAKE(recorder->timers));
	ring_buffer__free(TAKE(recorder->ring));
	changes_free(TAKE(recorder->changes));
	work_free(TAKE(recorder->work));
	calls_free(TAKE(recorder->calls));
	programs_free(TAKE(recorder->programs));
}

void recorder_probe(struct recorder *recorder)
{
	survey_probe(recorder->survey, recorder->last.elapsed_ns);
}

void recorder_finish(struct recorder *recorder, const char *reason)
{
	writer_put(recorder->writer,
		   &(struct record){ RECORD_END, recorder->end_ns - recorder->start_ns,
				     .end = { reason } });
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	recorder_unload(recorder);
	events_free(recorder->events);
	survey_free(recorder->survey);
	free(recorder);
}
