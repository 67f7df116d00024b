/*
 * Turns the probes of each process on and off, to keep their cost within a budget. It has a thread
 * of its own: a busy process crawls for as long as they are on, so that must wait for nothing.
 */
#pragma once

#include "sources/heap/allocators.h"

struct bursts;

struct bursts *bursts_new(const struct programs *programs, unsigned budget_percent,
			  struct error *err);

/* Copies the probes that it does not have yet. */
void bursts_update(struct bursts *bursts, const struct allocators *allocators);

/* Sets the probes of a process now. Others are added as they first run. */
void bursts_add(struct bursts *bursts, pid_t tgid);

/* Begins to earn the budget. */
int bursts_start(struct bursts *bursts, struct error *err);

/* Fills in the processes that have a slot, and returns how many. */
size_t bursts_list(struct bursts *bursts, uint32_t tgids[WIRE_MAX_HEAPS]);

/* What BPF keeps of the process, or NULL if it has no slot. */
struct wire_heap *bursts_find(struct bursts *bursts, pid_t tgid);

/* Frees the slot of a process that has ended. */
void bursts_forget(struct bursts *bursts, struct wire_heap *heap);

/* Removes all probes. The slots stay as they are. */
void bursts_stop(struct bursts *bursts);

/* Once it has stopped: why some processes had no probes, or NULL. The caller frees it. */
char *bursts_complaint(const struct bursts *bursts);

void bursts_free(struct bursts *bursts);
