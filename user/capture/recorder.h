/* One recording from start to end: open, start, step until it is time to stop, finish. */
#pragma once

#include "capture/events.h"
#include "capture/target.h"

struct recorder_options {
	uint32_t rate_hz;
	bool cpu_only;
	uint64_t duration_ns; /* 0 for no limit */
	const char *node;     /* NULL for the host name */
	struct work_spec work;
	bool probes;
	char *const *command; /* that ebprof starts, or NULL */
};

struct recorder_status {
	uint64_t elapsed_ns;
	struct record_progress progress;
	uint64_t cuts[CUT_COUNT];
};

struct recorder;

/* Does all that the kernel may refuse, so that no file is touched if it does. Borrows the target.
 */
struct recorder *recorder_open(struct target *target, const struct recorder_options *options,
			       struct error *err);

/* Borrows the writer until recorder_free. */
int recorder_start(struct recorder *recorder, struct writer *writer, struct error *err);

/*
 * Records for a twentieth of a second at most, or until wake_fd is readable. Returns NULL to be
 * called again, or why the recording is over: the duration, the target's exit, or a failed write.
 */
const char *recorder_step(struct recorder *recorder, int wake_fd);

/* Stops the kernel's side, runs the probes if they were asked for, and puts the last records. */
void recorder_finish(struct recorder *recorder, const char *reason);

struct recorder_status recorder_status(const struct recorder *recorder);

void recorder_free(struct recorder *recorder);
DEFINE_CLEANUP(recorder)
