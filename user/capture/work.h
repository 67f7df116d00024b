/* Counts the target's work, so that its costs can be given for each unit. */
#pragma once

#include "capture/programs.h"
#include "capture/scribe.h"

enum work_kind {
	WORK_BYTES,
	WORK_CALLS,
	WORK_FILE,
};

struct work_spec {
	enum work_kind kind;
	const char *text;    /* as the user gave it */
	const char *subject; /* the function or the path */
};

#define DEFAULT_WORK ((struct work_spec){ WORK_BYTES, "bytes", "" })

/* Takes bytes, calls:FUNCTION or file:PATH. The spec borrows the text. */
bool work_spec_parse(struct work_spec *spec, const char *text);

struct work;

/*
 * Fails if a running target has no such function or file. Borrows the programs, which are NULL
 * without BPF.
 */
struct work *work_open(const struct work_spec *spec, const struct target *target,
		       char *const *command, struct programs *programs, struct error *err);

/* Counts the cycles and instructions of a thread that is there from the start. */
void work_follow(struct work *work, pid_t tid);

/*
 * Looks for the function in a process that the target has gained, or in what it has loaded since.
 */
void work_visit(struct work *work, pid_t tgid);

/* Counts from now. */
void work_begin(struct work *work, struct scribe *scribe);

/*
 * Writes what was done since the last call. Returns the units a second, or NAN if they are unknown.
 */
double work_put(struct work *work, uint64_t now_ns);

/* Notes why no work was counted, if none was. */
void work_finish(struct work *work);

void work_free(struct work *work);
DEFINE_CLEANUP(work)
