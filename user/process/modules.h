/* The modules met while recording. Each is read once, however many map it, and freed once none
 * does. */
#pragma once

#include "process/module.h"
#include "process/spaces.h"

struct module_observer {
	/* `flaw` says why its code has no names, or is NULL. */
	void (*on_load)(void *context, struct module *module, const char *flaw);
	void (*on_unload)(void *context, struct module *module);
	void *context;
};

struct modules;

struct modules *modules_new(struct module_observer observer, struct binary_inspector inspect);

/* The module behind a mapping. `tid` is a thread of the process. Hold it before the next sweep. */
struct module *modules_find(struct modules *modules, const struct space *space, pid_t tid,
			    const struct mapped_code *code);

/* A module that has no binary, is the same for every process, and lasts to the end. */
struct module *modules_named(struct modules *modules, enum module_kind kind, const char *name);

/* Frees those that nothing holds, but for a few that may well be mapped again. */
void modules_sweep(struct modules *modules);

/* Nothing may hold a module afterwards. */
void modules_free(struct modules *modules);
