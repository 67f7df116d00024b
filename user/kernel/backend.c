#include "kernel/backend.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "host/rights.h"

/* The ring holds half a second of typical samples from every CPU. A thread empties it long
 * before. */
#define TYPICAL_SAMPLE_BYTES 8192
#define MIN_RING_BYTES       (4U << 20)
#define MAX_RING_BYTES       (256U << 20)
/* Probes and the events of -e come by the hundred, sooner than the thread can wake. */
#define MIN_BURSTS_RING_BYTES (16U << 20)

/* Asking the timers for their totals takes at most one part in this many of the time. */
#define ASKING_SHARE 100

#define DOCTOR "ebprof doctor"

#define add_warning(backend, ...) vec_push(&(backend)->warnings, alloc_printf(__VA_ARGS__))

static size_t ring_bytes(const struct backend_order *order)
{
	size_t wanted = (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1) * order->rate_hz *
			TYPICAL_SAMPLE_BYTES / 2;
	size_t size = order->uses & NAMED_USES ? MIN_BURSTS_RING_BYTES : MIN_RING_BYTES;

	while (size < MIN(wanted, MAX_RING_BYTES))
		size *= 2;
	return size;
}

static void close_kernel_side(struct backend *backend)
{
	drain_free(TAKE(backend->drain));
	timers_free(TAKE(backend->timers));
	ring_buffer__free(TAKE(backend->ring));
	changes_free(TAKE(backend->changes));
	perf_samples_free(TAKE(backend->samples));
	programs_free(TAKE(backend->programs));
}

static bool read_rings(void *context)
{
	struct backend *backend = context;

	changes_drain(backend->changes);
	if (backend->ring)
		return ring_buffer__consume(backend->ring) >= 0;
	return perf_samples_read(backend->samples, drain_take, backend->drain) >= 0;
}

/* BPF reserves a page for the kernel's frames. To copy its unused part would only miss the cache.
 */
static size_t used_bytes(const struct wire_stack_event *event, size_t size)
{
	const struct wire_stack *stack = &event->stack;

	if (!(EVENTS_WITH_STACKS >> event->header.type & 1))
		return size;
	return MIN(size, sizeof(*event) + stack->part_bytes[0] + stack->part_bytes[1] +
				 stack->kernel_frames * sizeof(uint64_t));
}

static int take_event(void *backend, void *event, size_t size)
{
	return drain_take(((struct backend *)backend)->drain, event, used_bytes(event, size));
}

/* The changes come first, so that a thread that inherits a timer has inherited those too. */
static int open_events(struct backend *backend, const struct perf_events *model, int program_fd,
		       struct error *err)
{
	backend->changes = changes_open(&backend->watched, err);
	if (backend->changes)
		backend->timers = timers_open(backend->order.rate_hz, model, program_fd, err);
	if (!backend->timers)
		return error_result(err);
	if (!rights_has_spare_files())
		return perf_event_explain(EMFILE, "open the target's files", NULL, err);

	int samples_fd = backend->ring ? ring_buffer__epoll_fd(backend->ring)
				       : perf_samples_fd(backend->samples);

	backend->drain = drain_new(
		(struct drain_rings){
			{ samples_fd, changes_fd(backend->changes) }, read_rings, backend },
		err);
	return backend->drain ? 0 : error_result(err);
}

/* One line for each feature that was refused. One that the user named is not done without. */
static int review_hooks(struct backend *backend, struct error *err)
{
	const struct feature *told = NULL;

	vec_each (hook, &programs_loading(backend->programs)->hooks) {
		const struct feature *feature = hook->feature;

		if (!hook->refusal || feature == told ||
		    (feature->is_minor && hook->refusal == ENOENT))
			continue;

		AUTO_FREE char *complaint = hook_complaint(hook);

		if (feature->use & NAMED_USES)
			return fail(err, hook->refusal, "%s; record without %s", complaint,
				    feature->gives);
		if (feature->is_noted_only && hook->refusal == ENOENT)
			vec_push(&backend->notes, alloc_printf("recording without %s: %s",
							       feature->gives, complaint));
		else
			add_warning(backend, "recording without %s: %s", feature->gives, complaint);
		told = feature;
	}
	return 0;
}

static int open_bpf(struct backend *backend, struct error *err)
{
	const struct backend_order *order = &backend->order;
	const struct load_order load = {
		order->scope,        order->features,           order->uses,
		ring_bytes(order),   NS_PER_S / order->rate_hz, order->backend == BACKEND_BPF,
		order->is_continuous
	};

	backend->programs = programs_load(&load, err);
	if (!backend->programs)
		return error_result(err);

	const struct error *risk = &programs_loading(backend->programs)->risk;

	if (risk->code)
		add_warning(backend, "going ahead because --backend bpf was given, but %s",
			    risk->message);
	backend->ring = ring_buffer__new(programs_map_fd(backend->programs, "ring"), take_event,
					 backend, NULL);
	if (!backend->ring)
		return fail(err, errno, "cannot map the ring buffer: %m");
	if (open_events(backend, &(struct perf_events){ .scope = &backend->sampled },
			bpf_program__fd(programs_find(backend->programs, "on_sample")), err) ||
	    review_hooks(backend, err))
		return error_result(err);
	backend->traces = features_traces(&programs_loading(backend->programs)->features) &
			  (order->uses & USE_TRACES ? TRACE_ALL : TRACE_HEAP);
	return 0;
}

/* Whole CPUs would copy the stacks of every bystander too, so processes are followed one by one. */
static int open_perf(struct backend *backend, struct error *err)
{
	const struct scope *scope = &backend->order.scope;
	struct perf_events model = { .scope = &backend->sampled };

	backend->sampled = (struct perf_scope){ .cgroup = scope->cgroup.folder,
						.from_exec = scope->kind == SCOPE_COMMAND };
	vec_each (tgid, &scope->tgids)
		process_threads("", *tgid, &backend->sampled.tids);
	if (scope->tgids.count && !backend->sampled.tids.count)
		return fail(err, ESRCH, "%s has exited", scope->description);
	backend->watched.tids = backend->sampled.tids;
	backend->samples = perf_samples_open(backend->order.rate_hz, err);
	if (!backend->samples)
		return error_result(err);
	perf_samples_prepare(backend->samples, &model);
	return open_events(backend, &model, -1, err);
}

static int open_backend(struct backend *backend, enum backend_kind kind, struct steps *steps,
			struct error *err)
{
	const struct backend_order *order = &backend->order;
	size_t step =
		step_begin(steps, kind == BACKEND_BPF ? "load BPF" : "open perf events", DOCTOR,
			   "%u Hz%s", order->rate_hz, order->uses & USE_TRACES ? "" : ", CPU only");
	int result = (kind == BACKEND_BPF ? open_bpf : open_perf)(backend, err);

	if (result)
		close_kernel_side(backend);
	return step_result(steps, step, result, err);
}

/* Beyond its limit the kernel would skip samples, and nothing would count them. */
static void obey_rate_limit(struct backend *backend)
{
	uint32_t limit_hz = rights_max_rate_hz("");

	if (backend->order.rate_hz <= limit_hz)
		return;
	add_warning(
		backend,
		backend->timers
			? "the kernel lowered its limit to %u samples a second, from %u or more, so some CPU time may be missing; lower -F, or raise the sysctl kernel.perf_event_max_sample_rate"
			: "sampling at %u Hz, not %u: that is the kernel's limit, the sysctl kernel.perf_event_max_sample_rate",
		limit_hz, backend->order.rate_hz);
	backend->order.rate_hz = limit_hz;
}

int backend_open(struct backend *backend, const struct backend_order *order, struct steps *steps,
		 struct error *err)
{
	struct error no_bpf = { .message = "--backend perf was given" };
	bool needs_bpf = order->backend == BACKEND_BPF || order->uses & NAMED_USES;

	backend->order = *order;
	obey_rate_limit(backend);
	if (order->backend != BACKEND_PERF && !open_backend(backend, BACKEND_BPF, steps, &no_bpf))
		return 0;
	if (needs_bpf)
		return fail(err, no_bpf.code, "cannot %s: %s",
			    order->uses & USE_HEAP         ? "watch the heap without BPF"
			    : order->uses & USES_OF_PROBES ? "count calls without BPF"
			    : order->uses & USE_EVENT      ? "sample an event without BPF"
							   : "record with BPF",
			    no_bpf.message);
	if (open_backend(backend, BACKEND_PERF, steps, err)) {
		AUTO_FREE char *cause = alloc_text(err->message);

		return order->backend == BACKEND_PERF || text_equal(cause, no_bpf.message)
			       ? error_result(err)
			       : fail(err, err->code, "%s. Nor can BPF be used: %s", cause,
				      no_bpf.message);
	}
	add_warning(
		backend,
		"recording only CPU samples, with no waits, disks%s, and stacks of up to %zu KiB: %s",
		timers_see_kernel(backend->timers) ? " or memory"
						   : ", memory or time in the kernel",
		perf_samples_stack_bytes(backend->samples) >> 10, no_bpf.message);
	return 0;
}

int backend_enrol(struct backend *backend,
		  void (*added)(void *context, const struct wire_thread *thread), void *context,
		  struct error *err)
{
	if (drain_start(backend->drain, err))
		return error_result(err);
	if (backend->programs)
		return programs_enrol(backend->programs, added, context, err);
	vec_each (tid, &backend->sampled.tids) {
		struct wire_thread thread = { .tgid = (uint32_t)process_of_thread("", *tid),
					      .tid = (uint32_t)*tid };

		if (thread.tgid)
			added(context, &thread);
	}
	return 0;
}

int backend_fd(const struct backend *backend)
{
	return drain_fd(backend->drain);
}

struct reading {
	struct sleepers *sleepers;
	event_handler *handle;
	void *context;
};

static int hand_over(void *context, void *event, size_t size)
{
	const struct reading *reading = context;

	if (((const struct wire_header *)event)->type == WIRE_STILL_ASLEEP)
		return sleepers_hand_over(reading->sleepers, event, reading->handle,
					  reading->context);
	return reading->handle(reading->context, event, size);
}

bool backend_read(struct backend *backend, event_handler *handle, void *context)
{
	return drain_read(
		backend->drain, hand_over,
		&(struct reading){ programs_sleepers(backend->programs), handle, context });
}

static void check_escape(struct backend *backend)
{
	pid_t tgid = changes_take_escapee(backend->changes);

	if (tgid)
		add_warning(
			backend,
			"process %d went unrecorded once it ran a program that is privileged or unreadable; run the same command with sudo",
			tgid);
}

void backend_maintain(struct backend *backend)
{
	struct error err;

	obey_rate_limit(backend);
	check_escape(backend);
	if (!changes_follow_cpus(backend->changes))
		return;
	drain_lock(backend->drain);

	int result = timers_reopen(backend->timers, &err);

	drain_unlock(backend->drain);
	if (result)
		add_warning(backend, "after a change in the CPUs, some were not sampled: %s",
			    err.message);
	else
		add_warning(
			backend,
			"a CPU went offline or came online; a new one goes unsampled for up to a second");
}

void backend_stop(struct backend *backend)
{
	timers_stop(backend->timers);
	backend->next_asking_ns = 0;
	check_escape(backend);
	if (sleepers_were_denied(programs_sleepers(backend->programs)))
		add_warning(
			backend,
			"the stacks of long waits are truncated, because on this kernel reading them needs CAP_SYS_PTRACE; run the same command with sudo");
	if (backend->programs && programs_losses(backend->programs).threads &&
	    programs_loading(backend->programs)->max_threads)
		add_warning(
			backend,
			"on this kernel at most %u threads could be followed at once; start the recording when the target has most of its threads",
			programs_loading(backend->programs)->max_threads);
}

uint64_t backend_cpu_ns(struct backend *backend)
{
	uint64_t began_ns = monotonic_ns();

	if (!backend->samples || began_ns < backend->next_asking_ns)
		return 0;

	struct perf_totals totals = timers_totals(backend->timers);
	uint64_t lost_ns = totals.lost * timers_period_ns(backend->timers);

	backend->lost = totals.lost;
	backend->next_asking_ns = began_ns + ASKING_SHARE * (monotonic_ns() - began_ns);
	return backend->sampled.tids.count ? MAX(totals.count, lost_ns) - lost_ns : 0;
}

struct record_progress backend_losses(const struct backend *backend)
{
	struct wire_losses losses = {};

	if (backend->programs) {
		losses = programs_losses(backend->programs);
	} else {
		drain_lock(backend->drain);
		losses.samples = MAX(perf_samples_lost(backend->samples), backend->lost);
		drain_unlock(backend->drain);
	}
	return (struct record_progress){
		.samples_lost = losses.samples,
		.mappings_lost = changes_lost(backend->changes),
		.threads_lost = losses.threads,
		.traces_lost = losses.traces,
	};
}

void backend_close(struct backend *backend)
{
	close_kernel_side(backend);
	vec_free(&backend->sampled.tids);
	vec_each (warning, &backend->warnings)
		free(*warning);
	vec_free(&backend->warnings);
	vec_each (note, &backend->notes)
		free(*note);
	vec_free(&backend->notes);
}
