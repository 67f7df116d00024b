/* Gives each thread an ID in the recording. A zeroed table is empty. */
#pragma once

#include "base/intern.h"
#include "bpf/wire.h"
#include "recording/writer.h"

struct threads {
	struct intern known;
	uint32_t forgotten; /* how many IDs were given out before those in `known` */
};

/* Defines the thread in the recording if it is new, or has a new name. */
uint32_t threads_id(struct threads *threads, struct writer *writer,
		    const struct wire_thread *thread);

void threads_free(struct threads *threads);
