/* The executable mappings of each process, as they were at the event being handled. */
#pragma once

#include "kernel/changes.h"
#include "process/module.h"

/* Code that was moved out of a file is within this many mappings of the rest of that file. */
#define MOVED_CODE_REACH 2

struct mapping {
	struct mapped_code code;
	struct module *module;  /* held; NULL until an address in it is met */
	uint64_t known_from_ns; /* before this, what was there is unknown: reports were lost */
	bool is_reused;         /* other code was at its addresses before */
	bool may_be_moved;      /* it lies next to a file, or took the place of a file's code */
};

struct space {
	pid_t tgid, parent_tgid;
	uint64_t life; /* never repeats: it changes with each exec, and when the ID is reused */
	VEC(struct mapping) mappings; /* sorted, and not overlapping */
	bool stale;                   /* changes may have been missed */
	bool is_outsider;             /* it is known only for having woken a target */
	uint64_t read_ns;             /* when its mappings were last read from /proc, or 0 */
	uint64_t gone_ns;             /* when the process was seen to be gone, or 0 */
};

struct spaces;

/*
 * A process is followed once it is asked for, and so are its later children. With `any_process`,
 * the children of all others are too, as any of them may come into the recording.
 */
struct spaces *spaces_new(bool any_process);

void spaces_apply(struct spaces *spaces, const struct change *change);

/* Reads the mappings through the thread's folder in /proc if they are not known. */
struct space *spaces_get(struct spaces *spaces, pid_t tgid, pid_t tid);

/* The life of the process, or 0 if it is not followed. */
uint64_t spaces_life_of(const struct spaces *spaces, pid_t tgid);

/* Forgets the processes that were gone before handled_ns, the time of the last event handled. */
void spaces_sweep(struct spaces *spaces, uint64_t handled_ns);

void spaces_each(struct spaces *spaces, void (*visit)(void *context, struct space *space),
		 void *context);

void spaces_free(struct spaces *spaces);

/* What was mapped at the address at that time, or NULL if nothing is known to have been. */
struct mapping *space_find(const struct space *space, uint64_t address, uint64_t time_ns);

/* What the process adds to the addresses in a mapping's binary. Fails if it has none. */
bool mapping_bias(const struct mapping *mapping, uint64_t *bias);
