/* The kernel's names for its code. */
#pragma once

#include "symbols/symtab.h"

/*
 * Fills and seals the table from a file in the format of /proc/kallsyms. The table stays empty if
 * the file is unreadable or its addresses are hidden.
 */
void kallsyms_load(struct symtab *table, const char *path);

/*
 * Ends each module's last function where the module ends, by a file in the format of /proc/modules.
 */
void kallsyms_bound_modules(struct symtab *table, const char *path);
