#include "capture/recorder.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>

#include "capture/facts.h"
#include "capture/pipeline.h"
#include "capture/run_info.h"
#include "host/secrets.h"
#include "kernel/kernel_symbols.h"
#include "sources/sources.h"

#define STEP_NS (50 * NS_PER_MS)
/* Each waking begins with cold caches, so the steps grow longer once no program is young. */
#define SETTLED_STEP_NS (150 * NS_PER_MS)
/* A new program may be about to load an interpreter, whose frames are read only once it is known.
 */
#define NEWBORN_NS      (100 * NS_PER_MS)
#define NEWBORN_STEP_NS (4 * NS_PER_MS)
/* How often totals are read and the timeline gets a point. */
#define TICK_NS          (500 * NS_PER_MS)
#define FLUSH_NS         NS_PER_S
#define MAX_GATHERINGS   100
#define MAX_FACTS_AGE_NS (30 * NS_PER_S)
/* An event may be this much older than one that reached the ring before it. */
#define DISORDER_NS (250 * NS_PER_MS)

/* A recorder that waits its turn behind a busy target loses samples. It uses no more CPU for this.
 */
#define RECORDER_NICENESS (-10)

struct recorder {
	struct target *target;
	struct recorder_options options;
	struct emitter emitter;
	struct run_info run_info;
	struct backend backend;
	struct kernel_symbols kernel_symbols;
	struct pipeline *pipeline;
	struct facts *facts;
	struct recorder_status last; /* once the kernel's side has gone */
	uint64_t start_ns, end_ns;
	uint64_t next_tick_ns, next_poll_ns, next_facts_ns;
	uint64_t tick_ns, ticks;
	uint64_t yield_ns;   /* when handling events must pause, even if there are more */
	uint64_t handled_ns; /* how far that has come */
};

static int open_pipeline(struct recorder *recorder, struct error *err)
{
	const struct backend *backend = &recorder->backend;
	const struct source_context context = {
		.options = &recorder->options.sources,
		.target = recorder->target,
		.programs = backend->programs,
		.traces = backend->traces,
		.period_ns = timers_period_ns(backend->timers),
		.is_forced = recorder->options.backend == BACKEND_BPF,
		.sees_kernel = timers_see_kernel(backend->timers),
		.lacks_names = !backend->programs,
		.emitter = &recorder->emitter,
	};

	recorder->pipeline = pipeline_open(context, backend->changes, err);
	return recorder->pipeline ? 0 : error_result(err);
}

static const char *first_pattern(const struct source_options *options)
{
	return options->calls.patterns.count ? options->calls.patterns.items[0] : "none";
}

struct recorder *recorder_open(struct target *target, const struct recorder_options *options,
			       struct steps *steps, struct error *err)
{
	CLEANUP(recorder_cleanup) struct recorder *recorder = alloc_zeroed(1, sizeof(*recorder));
	const struct backend_order order = {
		.backend = options->backend,
		.scope = target_scope(target),
		.features = sources_features(),
		.uses = source_options_uses(&options->sources),
		.rate_hz = options->rate_hz,
		.is_continuous = options->sources.is_continuous,
	};

	*recorder = (struct recorder){ target, *options, .emitter.start_ns = UINT64_MAX,
				       .run_info = { steps, &recorder->backend,
						     .emitter = &recorder->emitter } };
	recorder->tick_ns = options->has_long_periods ? FLUSH_NS : TICK_NS;
	recorder->emitter.workloads = workloads_new("", target->cgroup.folder);
	kernel_symbols_request(&recorder->kernel_symbols);
	if (backend_open(&recorder->backend, &order, steps, err))
		return NULL;

	size_t step = step_begin(steps, "set up counting", "ebprof doctor", "work %s, calls %s",
				 options->sources.work.text, first_pattern(&options->sources));

	return step_result(steps, step, open_pipeline(recorder, err), err) ? NULL : TAKE(recorder);
}

static void note_busiest(struct recorder *recorder)
{
	const struct source_context *context = pipeline_context(recorder->pipeline);

	facts_process(recorder->facts, context->totals.busiest, stacks_runtimes(context->stacks));
}

static void begin_facts(struct recorder *recorder)
{
	const struct source_options *options = &recorder->options.sources;
	AUTO_FREE char *arguments = options->command ? arguments_masked(options->command) : NULL;

	recorder->facts = facts_new(&recorder->emitter);
	facts_put(recorder->facts, "backend", recorder->backend.programs ? "bpf" : "perf");
	facts_put(recorder->facts, "work", options->work.text);
	facts_put(recorder->facts, "counted_calls", first_pattern(options));
	vec_each (label, &recorder->options.labels) {
		AUTO_FREE char *name =
			alloc_printf("label.%.*s", (int)strcspn(*label, "="), *label);

		facts_put(recorder->facts, name, strchr(*label, '=') + 1);
	}
	/* Until its exec, a command's process is a copy of ours. */
	if (arguments)
		facts_put(recorder->facts, "process.arguments", arguments);
	else
		note_busiest(recorder);
}

static int on_event(void *context, void *event, size_t size)
{
	struct recorder *recorder = context;

	pipeline_handle(recorder->pipeline, event, size);
	recorder->handled_ns = ((const struct wire_header *)event)->time_ns;
	return monotonic_ns() < recorder->yield_ns ? 0 : -EAGAIN;
}

/* Returns whether it came to the end. */
static bool handle_events(struct recorder *recorder, uint64_t yield_ns)
{
	uint64_t began_ns = monotonic_ns();

	recorder->yield_ns = yield_ns;
	if (!backend_read(&recorder->backend, on_event, recorder))
		return false;
	recorder->handled_ns = MAX(recorder->handled_ns, began_ns);
	return true;
}

static void gather(struct recorder *recorder)
{
	bool is_done = false;

	for (int i = 0; !is_done && i < MAX_GATHERINGS; i++) {
		is_done = pipeline_gather(recorder->pipeline);
		handle_events(recorder, monotonic_ns() + TICK_NS);
	}
}

static void on_enrolled(void *pipeline, const struct wire_thread *thread)
{
	pipeline_expect(pipeline, thread);
}

int recorder_prepare(struct recorder *recorder, struct sink sink, struct error *err)
{
	static const struct symtab no_code;
	struct backend *backend = &recorder->backend;
	const struct kernel_code kernel = { kernel_symbols_get(&recorder->kernel_symbols),
					    backend->programs
						    ? &programs_loading(backend->programs)->code
						    : &no_code };

	setpriority(PRIO_PROCESS, 0, MIN(RECORDER_NICENESS, getpriority(PRIO_PROCESS, 0)));
	recorder->emitter.sink = sink;
	run_info_put_news(&recorder->run_info);
	pipeline_prepare(recorder->pipeline, kernel);
	if (backend_enrol(backend, on_enrolled, recorder->pipeline, err))
		return error_result(err);
	gather(recorder);
	return 0;
}

void recorder_idle(struct recorder *recorder)
{
	if (!recorder->pipeline)
		return;
	handle_events(recorder, UINT64_MAX);
	pipeline_settle(recorder->pipeline, recorder->handled_ns);
}

static void set_window(struct recorder *recorder, uint64_t end_ns)
{
	if (recorder->backend.programs)
		programs_set_window(recorder->backend.programs,
				    (struct wire_window){ recorder->start_ns, end_ns });
}

void recorder_start(struct recorder *recorder)
{
	run_info_put_start(&recorder->run_info, recorder->options.node, recorder->target);
	begin_facts(recorder);
	run_info_put_news(&recorder->run_info);
	emitter_flush(&recorder->emitter);
	timers_start(recorder->backend.timers);
	recorder->start_ns = monotonic_ns();
	recorder->next_tick_ns = recorder->start_ns + recorder->tick_ns;
	set_window(recorder, UINT64_MAX);
	pipeline_start(recorder->pipeline, recorder->start_ns);
	/* The first gathering read the binaries; this one gets what has begun meanwhile. */
	gather(recorder);
}

struct recorder_status recorder_status(const struct recorder *recorder)
{
	if (!recorder->pipeline)
		return recorder->last;

	const struct sample_totals *totals = &pipeline_context(recorder->pipeline)->totals;
	struct recorder_status status = {
		.elapsed_ns = (recorder->end_ns ?: monotonic_ns()) - recorder->start_ns,
		.rate_hz = recorder->backend.order.rate_hz,
		.progress = backend_losses(&recorder->backend),
	};

	status.progress.samples_kept = totals->samples;
	memcpy(status.cuts, totals->cuts, sizeof(status.cuts));
	return status;
}

static void wait_for_work(struct recorder *recorder, int wake_fd, uint64_t until_ns)
{
	const struct target *target = recorder->target;
	struct pollfd fds[] = {
		{ wake_fd, POLLIN, 0 },
		{ backend_fd(&recorder->backend), POLLIN, 0 },
		{ target->pidfds.count ? *vec_last(&target->pidfds) : -1, POLLIN, 0 },
	};
	uint64_t now_ns = monotonic_ns();
	bool is_settled = recorder->backend.programs &&
			  !is_young(pipeline_context(recorder->pipeline), now_ns);
	bool is_newborn = now_ns - pipeline_context(recorder->pipeline)->youngest_ns < NEWBORN_NS;
	uint64_t step_ns = is_newborn ? NEWBORN_STEP_NS : is_settled ? SETTLED_STEP_NS : STEP_NS;
	struct timespec timeout = { .tv_nsec = (long)(CLAMP(until_ns, now_ns, now_ns + step_ns) -
						      now_ns) };

	ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL);
}

/* Returns the time of its record of progress. */
static uint64_t put_totals(struct recorder *recorder, uint64_t now_ns, uint64_t yield_ns)
{
	struct backend *backend = &recorder->backend;
	uint64_t cpu_ns = backend_cpu_ns(backend);

	if (backend->programs)
		programs_list_totals(backend->programs);
	/* Samples that are still waiting are not missing. */
	pipeline_context(recorder->pipeline)->true_cpu_ns =
		handle_events(recorder, yield_ns) ? cpu_ns : 0;
	pipeline_tick(recorder->pipeline, now_ns);

	struct recorder_status status = recorder_status(recorder);

	emit(&recorder->emitter,
	     &(struct record){ RECORD_PROGRESS, status.elapsed_ns, .progress = status.progress });
	return status.elapsed_ns;
}

static void end_period(struct recorder *recorder, uint64_t time_ns)
{
	struct emitter *emitter = &recorder->emitter;

	emitter->period_start_ns = recorder->start_ns + time_ns;
	recorder->ticks = 0;
	if (!emitter->sink.cut(emitter->sink.context))
		return;
	emitter_forget_threads(emitter);
	stacks_renew(pipeline_context(recorder->pipeline)->stacks);
	malloc_trim(0);
}

/* Returns false if the sink has failed. */
static bool tick(struct recorder *recorder, uint64_t now_ns)
{
	recorder->next_tick_ns +=
		((now_ns - recorder->next_tick_ns) / recorder->tick_ns + 1) * recorder->tick_ns;

	const struct sink *sink = &recorder->emitter.sink;
	uint64_t time_ns = put_totals(recorder, now_ns, now_ns + STEP_NS);

	/* Less and less often: a process finds its cgroup and opens its files early in life. */
	if (now_ns >= recorder->next_facts_ns) {
		note_busiest(recorder);
		if (sink->is_due && now_ns - recorder->start_ns > MAX_FACTS_AGE_NS)
			facts_machine(recorder->facts);
		recorder->next_facts_ns =
			now_ns + MIN((now_ns - recorder->start_ns) / 2, MAX_FACTS_AGE_NS);
	}
	if (sink->is_due && sink->is_due(sink->context, time_ns))
		end_period(recorder, time_ns);
	backend_maintain(&recorder->backend);
	run_info_put_news(&recorder->run_info);
	pipeline_settle(recorder->pipeline, MAX(recorder->handled_ns, DISORDER_NS) - DISORDER_NS);
	return recorder->ticks++ % (FLUSH_NS / recorder->tick_ns) ||
	       emitter_flush(&recorder->emitter);
}

const char *recorder_step(struct recorder *recorder, int wake_fd)
{
	uint64_t duration_ns = recorder->options.duration_ns;
	uint64_t deadline_ns = duration_ns ? recorder->start_ns + duration_ns : UINT64_MAX;
	uint64_t shuffle_ns = timers_shuffle(recorder->backend.timers, monotonic_ns());

	wait_for_work(recorder, wake_fd,
		      MIN(MIN(deadline_ns, shuffle_ns),
			  MIN(recorder->next_tick_ns, recorder->next_poll_ns)));

	uint64_t now_ns = monotonic_ns();

	if (target_is_gone(recorder->target))
		return END_OF_TARGET;
	if (now_ns >= deadline_ns)
		return END_OF_TIME;
	recorder->next_poll_ns = pipeline_poll(recorder->pipeline, now_ns);
	if (now_ns < recorder->next_tick_ns) {
		handle_events(recorder, now_ns + STEP_NS);
		return NULL;
	}

	bool is_written = tick(recorder, now_ns);

	/* With a duration the user may be waiting for the next job to enter the cgroup. */
	if (!duration_ns && !recorder->options.sources.is_continuous &&
	    target_has_emptied(recorder->target))
		return END_OF_TARGET;
	return is_written ? NULL : "a write failed";
}

void recorder_stop(struct recorder *recorder)
{
	gather(recorder);
	recorder->end_ns = monotonic_ns();
	set_window(recorder, recorder->end_ns);
	pipeline_stop(recorder->pipeline, recorder->end_ns);
	backend_stop(&recorder->backend);
	handle_events(recorder, UINT64_MAX);
	put_totals(recorder, recorder->end_ns, UINT64_MAX);
	note_busiest(recorder);
	facts_machine(recorder->facts);
	pipeline_finish(recorder->pipeline);
	recorder->last = recorder_status(recorder);
	run_info_put_news(&recorder->run_info);
	emitter_flush(&recorder->emitter);
}

void recorder_unload(struct recorder *recorder)
{
	pipeline_free(TAKE(recorder->pipeline));
	backend_close(&recorder->backend);
}

void recorder_probe(struct recorder *recorder)
{
	facts_probe(recorder->facts, recorder->last.elapsed_ns);
}

void recorder_finish(struct recorder *recorder, const char *reason)
{
	run_info_put_news(&recorder->run_info);
	emit(&recorder->emitter,
	     &(struct record){ RECORD_END, recorder->end_ns - recorder->start_ns,
			       .end = { reason } });
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	recorder_unload(recorder);
	facts_free(recorder->facts);
	workloads_free(recorder->emitter.workloads);
	emitter_release(&recorder->emitter);
	kernel_symbols_release(&recorder->kernel_symbols);
	free(recorder);
}
