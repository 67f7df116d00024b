/*
 * Appends records to a recording. A thread of the writer's own deflates and writes, so a slow disk
 * does not hold up the caller. Only one thread may call these functions.
 */
#pragma once

#include "base/error.h"
#include "recording/records.h"

struct writer;

/* Takes ownership of fd. The name is for messages. */
struct writer *writer_new(int fd, const char *name, struct error *err);

void writer_put(struct writer *writer, const struct record *record);

/* Sends what has been put so far on its way to the disk. */
void writer_flush(struct writer *writer);

/* Fails once any write has failed. After that, records are dropped. */
int writer_check(struct writer *writer, struct error *err);

/* Flushes, waits until all is written, and checks. Nothing may be put afterwards. */
int writer_finish(struct writer *writer, struct error *err);

uint64_t writer_size_bytes(struct writer *writer);

void writer_free(struct writer *writer);
DEFINE_CLEANUP(writer)
