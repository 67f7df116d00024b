/* A command to record: forked early, and held before its exec until recording has begun. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

/* Exit statuses that are not the command's own, as env(1) and the shell have them. */
enum {
	COMMAND_NOT_STARTED = 125,
	COMMAND_CANNOT_RUN = 126,
	COMMAND_NOT_FOUND = 127,
	SIGNAL_STATUS_BASE = 128, /* plus the signal that killed it */
};

struct command {
	pid_t pid;
	int channel; /* to the child, until it has executed */
	const char *name;
	int status; /* as a shell would give it; COMMAND_NOT_STARTED until the command has ended */
};

/*
 * Forks, becomes `user` if that is not NULL, and checks that the program exists. The command will
 * run with the given signal mask. Whatever the result, end with command_release.
 */
int command_prepare(struct command *command, char *const *argv, const char *user, bool is_muted,
		    const sigset_t *mask, struct error *err);

/* Lets the child execute, and waits until it has. */
int command_start(struct command *command, struct error *err);

/* Collects the status if the command has ended, and returns whether it has. Does not wait. */
bool command_has_ended(struct command *command);

/* A child that was never started exits. A running command is left alone. */
void command_release(struct command *command);
