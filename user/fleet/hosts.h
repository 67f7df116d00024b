/* Lists of hosts, as people write them. docs/fleet.md gives the syntax. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

#define MAX_HOSTS 10000

/* No part of one begins with a dash, or holds a slash or anything that a shell would act on. */
struct host {
	const char *name;        /* as the list has it */
	const char *destination; /* [USER@]HOST */
	const char *port;        /* NULL if it has none */
};

/* Zero it to begin, and end with hosts_release. */
struct hosts {
	VEC(struct host) list; /* in order, each once */
	struct intern texts, seen;
};

/* Adds the hosts of a file, of standard input for "-", or of the argument itself. */
int hosts_load(struct hosts *hosts, const char *argument, struct error *err);

/* `source` names the text in errors. */
int hosts_parse(struct hosts *hosts, const char *text, size_t size, const char *source,
		struct error *err);

void hosts_release(struct hosts *hosts);
