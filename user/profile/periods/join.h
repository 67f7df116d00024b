/* Makes one recording of several periods, or of part of them. */
#pragma once

#include "profile/periods/folder.h"
#include "recording/reader.h"

/* From the start of the first file to the end of the last that can be read. */
struct interval_ns periods_recorded(const struct period_files *files);

struct join_order {
	const char *name; /* of the files, for messages */
	const char *node; /* to call the machine by, or NULL */
	struct window window;
	int fd; /* where it goes; that is closed */
};

/* The window is widened to whole ticks. Fails if nothing was recorded in it. */
int periods_join(const struct period_files *files, const struct join_order *order,
		 struct error *err);

/* The same, for the path of a recording or a folder, which may end in a window. */
int periods_join_path(const char *path, const char *node, int fd, struct error *err);

/* As reader_open, for any such path. */
struct reader *periods_open(const char *path, struct error *err);
