/* One run of the recorder, from finding its target to saying what came of it. */
#pragma once

#include "cli/record_options.h"
#include "periods/cutter.h"

/*
 * For a recording that another process paces. Before it starts, and before it probes, the recorder
 * sends a byte on `cues` and waits for one.
 */
struct pacing {
	int output; /* takes the place of the file */
	int cues;
};

/* Takes the place of the file. */
struct destination {
	int (*open)(void *context, struct sink *sink, struct error *err);
	/* Called several times a second. Returns why the recording must end, or NULL. */
	const char *(*step)(void *context, const struct target *target);
	/*
	 * Called before the last messages, even if it was never opened. The reason is NULL after a
	 * signal or a failure, and the PID is that of the command or 0.
	 */
	void (*close)(void *context, const char *reason, pid_t command);
	void *context;
	bool reads_input, is_quiet;
};

static inline struct sink cutter_sink(struct cutter *cutter)
{
	return (struct sink){ cutter_put, cutter_flush, cutter, cutter_is_due, cutter_cut };
}

/*
 * Returns the exit status. The last two may be NULL. With `pacing`, to end before the time is up is
 * to fail.
 */
int record_run(const struct record_arguments *args, const struct pacing *pacing,
	       struct destination *destination);
