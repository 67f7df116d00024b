/* HotSpot, the JVM of OpenJDK. It is read from outside, through the tables that it exports. */
#include "base/clock.h"
#include "runtimes/hotspot/jvm.h"

struct hotspot {
	const struct runtime_context *context;
	VEC(struct jvm *) jvms;
	struct intern thread_names;
};

static void *open_state(const struct runtime_context *context)
{
	return alloc_copy(&(struct hotspot){ .context = context }, sizeof(struct hotspot));
}

static struct jvm *jvm_of(const struct hotspot *hotspot, pid_t tgid)
{
	for (size_t i = hotspot->jvms.count; i--;)
		if (hotspot->jvms.items[i]->vm.tgid == tgid)
			return hotspot->jvms.items[i];
	return NULL;
}

static struct jvm *running_jvm_of(const struct hotspot *hotspot, pid_t tgid)
{
	struct jvm *jvm = jvm_of(hotspot, tgid);

	return jvm && jvm->state == JVM_RUNNING ? jvm : NULL;
}

static void attach(void *state, const struct space *space, const struct mapping *mapping)
{
	struct hotspot *hotspot = state;
	const struct binary *binary = mapping->module->binary;
	const struct extension *library =
		binary ? binary_extension(binary, HOTSPOT_LANGUAGE) : NULL;
	const struct jvm *known = library ? jvm_of(hotspot, space->tgid) : NULL;
	uint64_t bias;

	if (!library || (known && known->life == space->life) || !mapping_bias(mapping, &bias))
		return;
	vec_push(&hotspot->jvms,
		 jvm_new(hotspot->context, space, jvm_library_symbols(library, bias)));
	jvm_start(*vec_last(&hotspot->jvms));
}

static bool maps_jvm(const struct space *space)
{
	vec_each (mapping, &space->mappings)
		if (mapping->module && mapping->module->binary &&
		    binary_extension(mapping->module->binary, HOTSPOT_LANGUAGE))
			return true;
	return false;
}

static void on_event(void *state, const struct wire_header *event, size_t size)
{
	const struct wire_frozen_stack *stack = (const void *)event;
	struct jvm *jvm = running_jvm_of(state, (pid_t)stack->tgid);

	if (jvm)
		frozen_stacks_keep(&jvm->walker.frozen, stack, size);
}

static enum unwind_step unwind_step(void *state, const struct taken_stack *stack,
				    struct generated_frame *frame)
{
	const struct space *space = stack->space;
	uint64_t time_ns = stack->event->header.time_ns;
	struct jvm *jvm = jvm_of(state, space->tgid);

	if (frame->code.rules)
		return STEP_FOREIGN;
	if (jvm && jvm->life == space->life)
		return jvm_step(jvm, (pid_t)stack->event->thread.tid, time_ns, frame);
	/* Until its exec, a child has its parent's stack. */
	jvm = jvm_of(state, space->parent_tgid);
	return jvm && maps_jvm(space) ? jvm_step(jvm, 0, time_ns, frame) : STEP_FOREIGN;
}

static const char *thread_name(void *state, const struct wire_thread *thread)
{
	struct hotspot *hotspot = state;
	struct jvm *jvm = running_jvm_of(hotspot, (pid_t)thread->tgid);

	return jvm ? java_threads_name(&jvm->threads, thread, &hotspot->thread_names) : NULL;
}

static pid_t lock_owner(void *state, const struct wire_thread *thread)
{
	struct jvm *jvm = running_jvm_of(state, (pid_t)thread->tgid);

	return jvm ? jvm_lock_owner(jvm, thread) : 0;
}

static double rise(const struct jvm *jvm, enum counter counter)
{
	uint64_t value = jvm->reuse.counters.values[counter];

	return (double)(value - MIN(value, jvm->metered[counter]));
}

/* Each series is the sum over the JVMs. */
static void read_meters(void *state, uint64_t span_ns, const struct meter_sink *sink)
{
	double collections = 0, pause_s = 0, safepoint_s = 0, heap_bytes = 0;
	size_t count = 0, timed = 0;

	vec_each (each, &((struct hotspot *)state)->jvms) {
		struct jvm *jvm = *each;
		const uint64_t *values = jvm->reuse.counters.values;

		if (jvm->state != JVM_RUNNING || jvm->is_outsider)
			continue;
		reuse_watch(&jvm->reuse);
		count++;
		collections += rise(jvm, COUNTER_COLLECTIONS);
		if (values[COUNTER_TICKS_PER_S]) {
			timed++;
			pause_s += rise(jvm, COUNTER_PAUSE_TICKS) /
				   (double)values[COUNTER_TICKS_PER_S];
			safepoint_s += rise(jvm, COUNTER_SAFEPOINT_TICKS) /
				       (double)values[COUNTER_TICKS_PER_S];
			heap_bytes += (double)values[COUNTER_HEAP_BYTES];
		}
		memcpy(jvm->metered, values, sizeof(jvm->metered));
	}
	meter_emit(count ? sink : NULL, "/s", collections / seconds(span_ns), "jvm.collections");
	if (!count || timed < count)
		return;
	meter_emit(sink, "%", 100 * pause_s / seconds(span_ns), "jvm.gc_pause");
	meter_emit(sink, "%", 100 * safepoint_s / seconds(span_ns), "jvm.safepoint");
	meter_emit(sink, "bytes", heap_bytes, "jvm.heap_used");
}

static void read_facts(void *state, pid_t tgid, const struct fact_sink *sink)
{
	const struct jvm *jvm = running_jvm_of(state, tgid);

	if (jvm)
		jvm_read_facts(jvm, sink);
}

static uint64_t poll_jvms(void *state, struct spaces *spaces, bool is_end)
{
	struct hotspot *hotspot = state;
	uint64_t next_ns = UINT64_MAX;
	size_t kept = 0;

	vec_each (each, &hotspot->jvms) {
		struct jvm *jvm = *each;

		if (spaces_life_of(spaces, jvm->vm.tgid) != jvm->life) {
			jvm_free(jvm);
			continue;
		}
		hotspot->jvms.items[kept++] = jvm;
		jvm_poll(jvm, is_end);
		if (jvm->state != JVM_UNREADABLE)
			next_ns = monotonic_ns() + LATE_READ_NS;
	}
	hotspot->jvms.count = kept;
	return next_ns;
}

static void close_state(void *state)
{
	AUTO_FREE struct hotspot *hotspot = state;

	vec_each (jvm, &hotspot->jvms)
		jvm_free(*jvm);
	vec_free(&hotspot->jvms);
	intern_free(&hotspot->thread_names);
}

const struct runtime hotspot_runtime = {
	.files = { "libjvm.so" },
	.symbols = { "JNI_CreateJavaVM" },
	.detect = jvm_library_detect,
	.open = open_state,
	.close = close_state,
	.attach = attach,
	.events = EVENT(FROZEN_STACK),
	.on_event = on_event,
	.unwind_step = unwind_step,
	.thread_name = thread_name,
	.lock_owner = lock_owner,
	.read_meters = read_meters,
	.read_facts = read_facts,
	.poll = poll_jvms,
};
