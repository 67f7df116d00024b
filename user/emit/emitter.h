/* The one way out for records. It holds the sink, the recording's clock, and the IDs of threads. */
#pragma once

#include "base/intern.h"
#include "bpf/wire.h"
#include "emit/sink.h"
#include "host/workloads.h"

/* Gives the name that a runtime has for a thread, or NULL. Equal names are the same pointer. */
struct thread_namer {
	const char *(*name)(void *context, const struct wire_thread *thread);
	void *context;
};

/* Set the sink and the start, zero the rest, and end with emitter_release. */
struct emitter {
	struct sink sink;
	uint64_t start_ns, end_ns; /* the start is UINT64_MAX until it has come, and the end 0 */
	uint64_t period_start_ns;
	struct thread_namer namer;   /* optional */
	struct workloads *workloads; /* likewise */
	struct intern threads;
	uint32_t forgotten_threads; /* how many IDs were given out before those in `threads` */
};

/* A record that has no time, or already has that of the recording. */
static inline void emit(struct emitter *emitter, const struct record *record)
{
	emitter->sink.put(emitter->sink.context, record);
}

/* A record of what happened at a time on the events' clock. */
void emit_at(struct emitter *emitter, uint64_t time_ns, struct record *record);

/* The thread's ID. Defines it in the recording if it is new, or has a new name. */
uint32_t emit_thread(struct emitter *emitter, const struct wire_thread *thread);

/* Each is defined anew when it is next met. */
void emitter_forget_threads(struct emitter *emitter);

/* Warns the user now, and keeps the warning in the recording for whoever reads its report. */
void emit_warning(struct emitter *emitter, const char *format, ...) PRINTF_LIKE(2, 3);

/* As the sink's. */
static inline bool emitter_flush(struct emitter *emitter)
{
	return emitter->sink.flush(emitter->sink.context);
}

/* Brings a moment within the recording. */
uint64_t emitter_clip(const struct emitter *emitter, uint64_t time_ns);

void emitter_release(struct emitter *emitter);
