#include "capture/scribe.h"

/* Past this many, threads are forgotten and defined anew, so that memory stays bounded. */
#define MAX_REMEMBERED_THREADS 65536

uint64_t scribe_clip(const struct scribe *scribe, uint64_t time_ns)
{
	return CLAMP(time_ns, scribe->start_ns, scribe->end_ns ? scribe->end_ns : UINT64_MAX);
}

void scribe_put(struct scribe *scribe, uint64_t time_ns, struct record *record)
{
	record->time_ns = scribe_clip(scribe, time_ns) - scribe->start_ns;
	writer_put(scribe->writer, record);
}

uint32_t scribe_thread(struct scribe *scribe, const struct wire_thread *thread)
{
	struct wire_thread key = { .tgid = thread->tgid,
				   .tid = thread->tid,
				   .birth_ns = thread->birth_ns };
	bool added;

	/* What follows a name's NUL is left over from earlier names. */
	memcpy(key.name, thread->name, strnlen(thread->name, WIRE_NAME_BYTES - 1));
	memcpy(key.process_name, thread->process_name,
	       strnlen(thread->process_name, WIRE_NAME_BYTES - 1));
	if (scribe->threads.members.count == MAX_REMEMBERED_THREADS) {
		scribe->forgotten_threads += MAX_REMEMBERED_THREADS;
		intern_free(&scribe->threads);
	}

	uint32_t id =
		scribe->forgotten_threads + intern_add(&scribe->threads, &key, sizeof(key), &added);

	if (added)
		writer_put(scribe->writer,
			   &(struct record){ RECORD_THREAD,
					     .thread = { id, key.tgid, key.tid, key.birth_ns,
							 key.process_name, key.name } });
	return id;
}

void scribe_release(struct scribe *scribe)
{
	intern_free(&scribe->threads);
}
