#include "emit/emitter.h"

#include <stdarg.h>

#include "base/log.h"

/* Past this many, threads are forgotten and defined anew, so that memory stays bounded. */
#define MAX_REMEMBERED_THREADS 65536

uint64_t emitter_clip(const struct emitter *emitter, uint64_t time_ns)
{
	return CLAMP(time_ns, emitter->start_ns, emitter->end_ns ? emitter->end_ns : UINT64_MAX);
}

void emit_at(struct emitter *emitter, uint64_t time_ns, struct record *record)
{
	record->time_ns = emitter_clip(emitter, time_ns) - emitter->start_ns;
	emit(emitter, record);
}

void emitter_forget_threads(struct emitter *emitter)
{
	emitter->forgotten_threads += (uint32_t)emitter->threads.members.count;
	intern_free(&emitter->threads);
}

uint32_t emit_thread(struct emitter *emitter, const struct wire_thread *thread)
{
	const struct thread_namer *namer = &emitter->namer;
	struct {
		struct wire_thread thread;
		const char *full_name;
	} key = {
		.thread = { .tgid = thread->tgid, .tid = thread->tid, .birth_ns = thread->birth_ns }
	};
	bool added;

	/* What follows a name's NUL is left over from earlier names. */
	memcpy(key.thread.name, thread->name, strnlen(thread->name, WIRE_NAME_BYTES - 1));
	memcpy(key.thread.process_name, thread->process_name,
	       strnlen(thread->process_name, WIRE_NAME_BYTES - 1));
	key.full_name = namer->name ? namer->name(namer->context, &key.thread) : NULL;
	if (emitter->threads.members.count == MAX_REMEMBERED_THREADS)
		emitter_forget_threads(emitter);

	uint32_t id = emitter->forgotten_threads +
		      intern_add(&emitter->threads, &key, sizeof(key), &added);

	if (added)
		emit(emitter,
		     &(struct record){
			     RECORD_THREAD,
			     .thread = { id, thread->tgid, thread->tid, thread->birth_ns,
					 key.thread.process_name, key.thread.name,
					 key.full_name ?: "",
					 workloads_of(emitter->workloads, (pid_t)thread->tgid) } });
	return id;
}

void emit_warning(struct emitter *emitter, const char *format, ...)
{
	char text[RECORD_MAX_TEXT_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	log_warning("%s", text);
	emit(emitter, &(struct record){ RECORD_NOTE, .note = { text } });
}

void emitter_release(struct emitter *emitter)
{
	intern_free(&emitter->threads);
}
