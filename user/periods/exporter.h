/* Finishes each period's file on a thread of its own, and then pushes it and writes its metrics. */
#pragma once

#include "periods/pusher.h"
#include "recording/create.h"
#include "recording/writer.h"

struct export_options {
	struct push_options push; /* its URL is NULL for none */
	const char *metrics_path; /* likewise */
	struct file_owner owner;
};

struct exporter;

/* Checks the options, and borrows them. Its threads start with the first period. */
struct exporter *exporter_new(const struct export_options *options, struct error *err);

/* Takes a writer that has had its last record, which may be NULL, and a descriptor of its file. */
void exporter_add(struct exporter *exporter, struct writer *writer, int fd);

/* Waits for the files, and a few seconds at most for the server. */
void exporter_free(struct exporter *exporter);
