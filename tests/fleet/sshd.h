/* Real hosts for tests, each an sshd on loopback. The file "config" tells ssh how to reach them. */
#pragma once

#include "support/report.h"

#define FLEET "ebprof fleet --ssh-config config -o run "

/*
 * The traits are those of the script `node`, or "down". `cgroup` is for its consumer, and may be
 * NULL.
 */
struct job add_host(const char *name, const char *traits, const char *cgroup);

/* A cgroup with less than half the CPU time that a consumer needs. */
const char *tight_quota(void);

/* Sends the signal to those of a host's processes that have the name. */
void signal_on(struct job host, const char *signal, const char *process);

/* Waits until the host has no ebprof running and no temporary file. */
void assert_left_clean(const char *name, struct job host);
