/* Gives modules, functions and frames their IDs, and emits each when it is first met. */
#pragma once

#include "emit/emitter.h"
#include "process/modules.h"

struct frames;

/* Told of each function of a binary as it is first met. */
typedef void function_observer(void *context, const struct module *module, const char *symbol);

struct frames *frames_new(struct emitter *emitter, function_observer *observe, void *context);

/* Forgets all that it has defined, once the modules have been freed. IDs go on rising. */
void frames_forget(struct frames *frames);

/* For modules_new. The modules must be freed before the frames. */
struct module_observer frames_module_observer(struct frames *frames);

/* How many frames have gone with their modules. Their IDs are never on a stack again. */
size_t frames_freed_count(const struct frames *frames);

/* A link-time address in a module's binary. Without a binary, the module's one unnamed frame. */
uint32_t frames_user(struct frames *frames, struct module *module, uint64_t address);

/* A function that is known by its name, and perhaps its first line, and not by an address. */
uint32_t frames_function(struct frames *frames, const struct module *module, const char *name,
			 unsigned line);

/* Frames in such a function. */
uint32_t frames_at_offset(struct frames *frames, uint32_t function, uint64_t offset);
uint32_t frames_at_line(struct frames *frames, uint32_t function, const char *file, unsigned line);
/* The same, where a just-in-time compiler has inlined the function into its caller. */
uint32_t frames_inlined(struct frames *frames, uint32_t function, const char *file, unsigned line);

/* Moves a frame into a function; or, if `frame` is 0, makes a new one there. */
uint32_t frames_define(struct frames *frames, uint32_t frame, uint32_t function);

/*
 * Writes the source lines that have been found. At the end it waits for the rest, within a limit.
 */
void frames_poll(struct frames *frames, bool is_end);

void frames_free(struct frames *frames);
