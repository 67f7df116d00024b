#include "capture/threads.h"

#include <string.h>

/* Past this many, threads are forgotten and defined anew, so that memory stays bounded. */
#define MAX_REMEMBERED_THREADS 65536

uint32_t threads_id(struct threads *threads, struct writer *writer,
		    const struct wire_thread *thread)
{
	struct wire_thread key = { .tgid = thread->tgid,
				   .tid = thread->tid,
				   .birth_ns = thread->birth_ns };
	bool added;

	/* What follows a name's NUL is left over from earlier names. */
	memcpy(key.name, thread->name, strnlen(thread->name, WIRE_NAME_BYTES - 1));
	memcpy(key.process_name, thread->process_name,
	       strnlen(thread->process_name, WIRE_NAME_BYTES - 1));
	if (threads->known.members.count == MAX_REMEMBERED_THREADS) {
		threads->forgotten += MAX_REMEMBERED_THREADS;
		intern_free(&threads->known);
	}

	uint32_t id = threads->forgotten + intern_add(&threads->known, &key, sizeof(key), &added);

	if (added)
		writer_put(writer,
			   &(struct record){ RECORD_THREAD,
					     .thread = { id, key.tgid, key.tid, key.birth_ns,
							 key.process_name, key.name } });
	return id;
}

void threads_free(struct threads *threads)
{
	intern_free(&threads->known);
}
