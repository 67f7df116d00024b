/*
 * One recording from start to end: open, prepare, start, step until it is time to stop, stop,
 * finish.
 */
#pragma once

#include "emit/sink.h"
#include "kernel/backend.h"
#include "process/target.h"
#include "sources/options.h"

struct recorder_options {
	enum backend_kind backend;
	uint32_t rate_hz;
	uint64_t duration_ns;    /* 0 for no limit */
	const char *node;        /* NULL for the host name */
	struct text_list labels; /* each KEY=VALUE */
	struct source_options sources;
	bool has_long_periods; /* totals are then read once a second, and not twice */
};

struct recorder_status {
	uint64_t elapsed_ns;
	uint32_t rate_hz; /* which the kernel may have limited */
	struct record_progress progress;
	uint64_t cuts[CUT_COUNT];
};

struct recorder;

/*
 * Does all that the kernel may refuse, so that no file is touched if it does. Borrows the target,
 * and the steps: it adds its own, and keeps all that have ended in the recording.
 */
struct recorder *recorder_open(struct target *target, const struct recorder_options *options,
			       struct steps *steps, struct error *err);

/* Does all that is slow, so that the start is prompt. The sink must last until recorder_free. */
int recorder_prepare(struct recorder *recorder, struct sink sink, struct error *err);

/* Keeps up with the machine while the start is put off. */
void recorder_idle(struct recorder *recorder);

void recorder_start(struct recorder *recorder);

/*
 * Records for a fraction of a second, or until wake_fd is readable. Returns NULL to be
 * called again, or why the recording is over: the duration, the target's exit, or a failed write.
 */
const char *recorder_step(struct recorder *recorder, int wake_fd);

void recorder_stop(struct recorder *recorder);

/*
 * After the stop, if wanted: first take the hooks out of the kernel, or the probes would time them
 * too.
 */
void recorder_unload(struct recorder *recorder);
void recorder_probe(struct recorder *recorder);

/* Puts the last record. */
void recorder_finish(struct recorder *recorder, const char *reason);

struct recorder_status recorder_status(const struct recorder *recorder);

void recorder_free(struct recorder *recorder);
DEFINE_CLEANUP(recorder)
