/* What a recorded function is called in a report, and whose code it is. */
#pragma once

#include "base/demangle.h"
#include "profile/catalog.h"

/*
 * The symbol, or module+0xSTART, or [module] where even the start is unknown. The caller frees it.
 */
char *name_symbol(const struct catalog_function *function, const struct catalog_module *module);

/*
 * Whether the module is the kernel or a library of the system's. A program is the user's, unless it
 * is Python or Java's launcher.
 */
bool module_is_system(const struct catalog_module *module);

/* Whether it is a package, or the program itself: not the system, the language or its loader. */
bool module_is_dependency(const struct catalog_module *module);
/* The same for one function, since a Go program is one module. `file` is its source, or "". */
bool function_is_system(const struct catalog_module *module, const char *name, const char *file);

/*
 * Whether it is the kernel or a language's runtime, which only ever act on another module's behalf.
 */
bool module_is_runtime(const struct catalog_module *module);

/* Whether it is the source of a Go function. */
bool source_is_go(const char *file);

/* The name of the process that block I/O is charged to. */
const char *cause_process(const struct catalog *catalog, const struct record_cause *cause);
