/*
 * What a language's runtime has found in a binary, such as tables of its own. It embeds the
 * extension as the first member of a struct, and the binary owns it.
 */
#pragma once

#include "base/util.h"

/* The texts belong to the binary. */
struct function_info {
	const char *name; /* "" if no symbol covers the address */
	const char *file; /* the source file of a local symbol, or "" */
	uint64_t start;
	uint64_t size_bytes; /* 0 if nothing says where the function begins and ends */
};

/*
 * A frame that has a known size, and keeps its caller's frame pointer below the return address.
 * With a link register, that address is saved at the stack pointer, unless the frame is empty.
 */
struct fixed_frame {
	uint64_t size_bytes; /* how far the stack pointer has moved since the function began */
	bool is_root;
	bool is_injected; /* a signal handler made it look as if the interrupted code had called it
			   */
};

/* What a thread is doing for as long as a certain function of a runtime is on its stack. */
struct activity {
	const char *label; /* a frame that goes just outside the function's, or NULL */
	bool is_sleep;     /* its waits are sleeps, whatever the kernel takes them for */
};

/* A stack gets each label once, whichever runtime gives it. */
extern const struct activity collecting, compiling;

struct activity_pattern {
	const char *pattern; /* of symbols, for fnmatch with extended patterns; NULL ends a list */
	const struct activity *activity;
};

struct extension {
	const char *language;
	void (*free)(struct extension *extension);

	/* These are NULL unless the runtime has a table of its functions. */
	bool (*function_at)(const struct extension *extension, uint64_t address, bool has_symbol,
			    struct function_info *info);
	void (*each_function)(const struct extension *extension,
			      void (*visit)(void *context, struct function_info info),
			      void *context);
	bool (*frame_at)(const struct extension *extension, uint64_t address,
			 struct fixed_frame *frame);

	const struct activity_pattern *activities; /* or NULL */
};

/* For one that holds nothing else. */
static inline void extension_free(struct extension *extension)
{
	free(extension);
}
