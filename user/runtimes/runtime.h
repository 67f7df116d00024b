/*
 * What a language gives the recorder. It lives in a folder of its own here, has a row in the table
 * of runtimes.c, and knows nothing of the others. Every hook may be NULL.
 */
#pragma once

#include "base/clock.h"
#include "base/cursor.h"
#include "emit/frames.h"
#include "host/facts.h"
#include "host/meters.h"
#include "unwind/unwind.h"

/* Names and code that are read after their stack must be read before they move, or are freed. */
#define LATE_READ_NS (20 * NS_PER_MS)

/* What a runtime may use. It lasts until `close`. */
struct runtime_context {
	struct emitter *emitter;
	struct frames *frames;
	struct modules *modules;
	int map_fd; /* for bpf_runtime.h; -1 without BPF */
};

/* A thread's stack at one moment, as it is being resolved. */
struct taken_stack {
	const struct space *space;
	const struct wire_stack_event *event;
	const struct wire_frames *sent; /* by the runtime's part of BPF, or NULL */
	struct cursor frames;           /* what followed that */
};

struct interpreted_stack;

#define RUNTIME_NAMES 2

struct runtime {
	/* How the names of files begin that are to be attached to before any stack leads there. */
	const char *files[RUNTIME_NAMES];

	/* Looks into each binary that has one of these, and returns NULL if it is not there after
	 * all. */
	const char *symbols[RUNTIME_NAMES], *section;
	struct extension *(*detect)(Elf *elf);

	/* Its state for one recording, which the hooks below are given. Without it, the context. */
	void *(*open)(const struct runtime_context *context);
	void (*close)(void *state);

	/*
	 * A binary of that process has just been looked into, and the rest of it is yet to be read.
	 * A large one takes so long that BPF should be told now.
	 */
	void (*announce)(const struct runtime_context *context, const struct binary *binary,
			 pid_t tgid);
	/* A process has been seen to map a module, which may or may not be the runtime's. */
	void (*attach)(void *state, const struct space *space, const struct mapping *mapping);
	/* A function of a binary has been on a stack for the first time. */
	void (*on_function)(void *state, const struct module *module, const char *symbol);

	/* The type of the struct wire_frames that its part of BPF sends with each stack, or 0. */
	enum wire_type frames_type;
	/* Any other events that it sends. */
	unsigned events;
	void (*on_event)(void *state, const struct wire_header *event, size_t size);

	/* Unwinds a frame that has no rule, and may name it. */
	enum unwind_step (*unwind_step)(void *state, const struct taken_stack *stack,
					struct generated_frame *frame);
	/* Is given every stack once it is unwound, and adds the frames that are kept off it. */
	void (*on_stack)(void *state, const struct taken_stack *stack,
			 struct interpreted_stack *out);
	/* The frame for an address of generated code, or 0 if that is not this runtime's. */
	uint32_t (*symbolize)(void *state, const struct space *space, struct module *module,
			      uint64_t address);

	/* As the emitter's namer. It is called for every event, and the text must last until
	 * `close`. */
	const char *(*thread_name)(void *state, const struct wire_thread *thread);
	/* Who has the lock that the thread waits for, by the ID that their process sees; or 0. */
	pid_t (*lock_owner)(void *state, const struct wire_thread *thread);
	/* Sends its series of the timeline, for the span since the last call. The first has no
	 * sink. */
	void (*read_meters)(void *state, uint64_t span_ns, const struct meter_sink *sink);
	/* Sends what it knows of the process that stands for the target. */
	void (*read_facts)(void *state, pid_t tgid, const struct fact_sink *sink);

	/*
	 * Called several times a second, and at the end. It may look again for missing names, and
	 * lets go of the processes whose life is no longer among the spaces. Returns when it must
	 * be called next, or UINT64_MAX.
	 */
	uint64_t (*poll)(void *state, struct spaces *spaces, bool is_end);
};
