/* From the bytes that BPF copied to the ID of a stack in the recording. */
#pragma once

#include "base/cursor.h"
#include "bpf/wire.h"
#include "emit/emitter.h"
#include "runtimes/runtimes.h"
#include "stacks/kernel_frames.h"

struct stack_ref {
	uint32_t id; /* 0 for a stack with no frames */
	enum stack_cut cut;
	bool is_sleep; /* a runtime says so, though the kernel may see a wait on a lock */
};

struct stacks;

/* `runtimes_fd` is BPF's map of them, or -1. `any_process` is as for spaces_new. */
struct stacks *stacks_new(struct emitter *emitter, bool any_process, int runtimes_fd,
			  struct kernel_code kernel);

/* These belong to it. */
struct spaces *stacks_spaces(const struct stacks *stacks);
struct runtimes *stacks_runtimes(const struct stacks *stacks);

/* Begins to follow the process of a thread that is there from the start. */
void stacks_expect(struct stacks *stacks, const struct wire_thread *thread);

void stacks_apply(struct stacks *stacks, const struct change *change);

/* Lets the runtimes keep what they need of an event that comes before a stack. */
void stacks_on_event(struct stacks *stacks, const struct wire_header *event, size_t size);

/*
 * Emits the names that have become known since their frames were met, and frees unused modules.
 * Returns when it must be called next, or UINT64_MAX.
 */
uint64_t stacks_poll(struct stacks *stacks, bool is_end);

/*
 * Reads the files that the thread's process has mapped now, without waiting for a sample in them.
 */
void stacks_preload(struct stacks *stacks, const struct wire_thread *thread);

/* `payload` is what follows the event in the ring. Defines what the recording lacks. */
struct stack_ref stacks_resolve(struct stacks *stacks, const struct wire_stack_event *event,
				struct cursor payload);

/* A stack of one frame, for time that belongs to no function of the target's. */
struct stack_ref stacks_label(struct stacks *stacks, bool is_kernel, const char *name);

/* The frame at an address in the process that made the call, or 0. */
uint32_t stacks_frame_at(struct stacks *stacks, const struct wire_first_call *event,
			 uint64_t address);

/* Forgets every file, name and stack, so that what is no longer in use takes no memory. */
void stacks_renew(struct stacks *stacks);

/* From now on, a stack that is in the midst of a uprobe becomes that one frame. */
void stacks_expect_probes(struct stacks *stacks, const char *label);

void stacks_free(struct stacks *stacks);
