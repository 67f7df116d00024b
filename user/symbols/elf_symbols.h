/* The names that an ELF file gives to its code. */
#pragma once

#include "symbols/bounds.h"
#include "symbols/symtab.h"

/* Fills and seals the table from .symtab and .dynsym. The bounds give sizes to bare labels. */
void elf_symbols_load(struct symtab *table, Elf *elf, const struct bounds *bounds);
