/* Gives each address in each module an ID, and writes its name when it is first met. */
#pragma once

#include "capture/modules.h"

struct frames;

/* Reads the kernel's symbols, which takes a moment. */
struct frames *frames_new(struct writer *writer, struct modules *modules);

uint32_t frames_user(struct frames *frames, struct module *module, uint64_t address);

/* How many of the innermost frames of a kernel stack are the BPF hook that took it. */
size_t frames_in_hook(struct frames *frames, const void *addresses, size_t count);

/* Appends the frames of a kernel stack, which comes innermost first, outermost first. */
size_t frames_kernel(struct frames *frames, const void *addresses, size_t count, uint64_t *ids);

void frames_free(struct frames *frames);
