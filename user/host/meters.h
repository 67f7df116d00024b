/* What the machine as a whole is doing: CPUs, pressure, disks and network. */
#pragma once

#include "base/util.h"

/* Receives one value of one series. What a machine does not expose is never sent. */
struct meter_sink {
	void (*add)(void *context, const char *name, const char *unit, double value);
	void *context;
};

void meter_emit(const struct meter_sink *sink, const char *unit, double value,
		const char *name_format, ...) PRINTF_LIKE(4, 5);

struct meters;

/* Takes the first reading. `root` is "" on a real machine, and must outlive the object. */
struct meters *meters_new(const char *root);

/* Sends the rates since the last reading. */
void meters_read(struct meters *meters, const struct meter_sink *sink);

void meters_free(struct meters *meters);
