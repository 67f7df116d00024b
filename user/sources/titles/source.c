/* The arguments of each process. A server's workers replace theirs with titles, at any time. */
#include "sources/source.h"
#include "base/file.h"
#include "base/pool.h"
#include "base/text.h"

/* A title is read again whenever the process has been known twice as long, within these bounds. */
#define MIN_GAP_NS      (50 * NS_PER_MS)
#define MAX_GAP_NS      (30 * NS_PER_S)
#define MAX_TITLE_BYTES 1024
/* Past this many, processes are forgotten and read anew, so that memory stays bounded. */
#define MAX_REMEMBERED_PROCESSES 65536

struct titled {
	char name[WIRE_NAME_BYTES];
	uint64_t birth_ns; /* 0 until its first thread has been seen */
	uint64_t met_ns, due_ns;
	uint64_t hash; /* of the title that was last written */
};

struct titles {
	struct emitter *emitter;
	struct pool processes;
};

static void *open_state(struct source_context *context, struct error *err)
{
	(void)err;
	return alloc_copy(
		&(struct titles){ context->emitter, { .item_size = sizeof(struct titled) } },
		sizeof(struct titles));
}

static void read_title(struct emitter *emitter, struct titled *process,
		       const struct wire_thread *thread)
{
	AUTO_FREE char *arguments = process_arguments("", (pid_t)thread->tgid);
	uint64_t hash = arguments ? hash_bytes(arguments, strlen(arguments)) : process->hash;

	if (hash == process->hash)
		return;

	/* Under another name it has gone on to another program, whose arguments these may be. */
	AUTO_FREE char *name = file_text("/proc/%u/comm", thread->tgid);
	AUTO_FREE char *title = text_abridged(arguments, MAX_TITLE_BYTES);

	if (!name || strncmp(name, thread->process_name, WIRE_NAME_BYTES) != 0)
		return;
	process->hash = hash;
	emit(emitter,
	     &(struct record){ RECORD_TITLE, .title = { emit_thread(emitter, thread), title } });
}

static const struct wire_thread *thread_of(const struct event *event)
{
	if (event->type == WIRE_EXEC)
		return &((const struct wire_exec *)event->wire)->thread;
	return event->type == WIRE_TOTALS ? &((const struct wire_totals *)event->wire)->thread
					  : &((const struct wire_stack_event *)event->wire)->thread;
}

static void on_event(void *state, const struct event *event)
{
	struct titles *titles = state;
	const struct wire_thread *thread = thread_of(event);
	uint64_t time_ns = ((const struct wire_header *)event->wire)->time_ns;

	if (titles->processes.slots.count >= MAX_REMEMBERED_PROCESSES)
		pool_free(&titles->processes);

	struct titled *process = pool_get(&titles->processes, thread->tgid);
	uint64_t birth_ns = thread->tid == thread->tgid ? thread->birth_ns : process->birth_ns;

	if (event->type == WIRE_EXEC || birth_ns != process->birth_ns ||
	    strncmp(process->name, thread->process_name, WIRE_NAME_BYTES) != 0) {
		*process = (struct titled){ .birth_ns = birth_ns, .met_ns = time_ns };
		memcpy(process->name, thread->process_name, WIRE_NAME_BYTES);
	}
	if (time_ns < process->due_ns)
		return;
	process->due_ns = time_ns + CLAMP(time_ns - process->met_ns, MIN_GAP_NS, MAX_GAP_NS);
	read_title(titles->emitter, process, thread);
}

static void close_state(void *state)
{
	pool_free(&((struct titles *)state)->processes);
	free(state);
}

const struct event_source titles_source = {
	.open = open_state,
	.events = EVENT(EXEC) | EVENT(SAMPLE) | EVENT(TOTALS),
	.on_event = on_event,
	.close = close_state,
};
