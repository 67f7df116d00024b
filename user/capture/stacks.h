/* From the bytes that BPF copied to the ID of a stack in the recording. */
#pragma once

#include "base/cursor.h"
#include "bpf/wire.h"
#include "capture/spaces.h"
#include "recording/writer.h"

struct stack_ref {
	uint32_t id; /* 0 for a stack with no frames */
	enum stack_cut cut;
};

struct stacks;

struct stacks *stacks_new(struct writer *writer, struct spaces *spaces);

/* `payload` is what follows the wire stack in its event. Defines what the recording lacks. */
struct stack_ref stacks_resolve(struct stacks *stacks, const struct wire_thread *thread,
				const struct wire_stack *wire, struct cursor payload);

void stacks_free(struct stacks *stacks);
