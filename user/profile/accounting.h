/* Adds the records of recordings into a profile's accounts. */
#pragma once

#include "profile/builder.h"

struct process_use {
	const char *name; /* NULL if none of it is selected */
	uint64_t tgid, running_ns, sampled_ns;
};

/* Set the builder, zero the rest, and end with accounting_release. */
struct accounting {
	struct builder *builder;
	/* In step with the accounts' lists. */
	struct intern threads, waits, peers, files, holders, disks, causes;

	/* Of the recording that is being added, by the catalog's processes. */
	VEC(struct process_use) uses;
	VEC(uint32_t) thread_processes; /* in step with the threads */
	size_t titled_threads;          /* those of earlier recordings */
};

/* Records that have nothing for the accounts are ignored. */
void accounting_add(struct accounting *accounting, const struct catalog *catalog,
		    const struct record *record);

/* Adds the processes, whose titles are known only now. */
void accounting_end(struct accounting *accounting, const struct catalog *catalog, bool has_states);

/* The account of a thread of the recording that is being added. */
struct thread_account *accounting_thread(struct accounting *accounting,
					 const struct catalog_thread *thread);
struct peer_account *accounting_peer(struct accounting *accounting,
				     const struct catalog_peer *peer);

void accounting_release(struct accounting *accounting);
