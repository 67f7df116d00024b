#pragma once

#include <libelf.h>

#include "symbols/symtab.h"

/* Adds NAME@plt for each stub in an x86-64 file's procedure linkage tables. */
void plt_load(struct symtab *table, Elf *elf);
