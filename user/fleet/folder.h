/*
 * The folder of a fleet's recordings. One arrives as NAME.data.partial, and becomes NAME.data only
 * once its window is over. What it would replace is kept with .old added.
 */
#pragma once

#include "base/error.h"

#define PARTIAL_SUFFIX ".partial"

/* Makes it if need be, and locks it. Returns a descriptor. */
int folder_open(const char *path, struct error *err);

bool folder_has_recording(int folder, const char *name);

/* Sets aside the recording of an earlier run. */
void folder_retire(int folder, const char *name);

/* Returns a descriptor, or -1 with errno set. */
int folder_begin_recording(int folder, const char *name);

/* Returns 0, or -1 with errno set. */
int folder_keep_recording(int folder, const char *name);
