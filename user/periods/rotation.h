/* The folder of a flight recorder: it adds a file for each period, and deletes its oldest. */
#pragma once

#include "periods/cutter.h"
#include "periods/exporter.h"
#include "recording/create.h"

struct rotation_options {
	const char *folder, *node;
	struct file_owner owner;
	size_t kept; /* files, with the one that is being written */
};

struct rotation;

/* Makes the folder, and locks it. It hands each period that has ended to the exporter, which it
 * borrows. */
struct rotation *rotation_open(const struct rotation_options *options, struct exporter *exporter,
			       struct error *err);

struct period_store rotation_store(struct rotation *rotation);

void rotation_free(struct rotation *rotation);
