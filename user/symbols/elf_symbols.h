/* The names that an ELF file gives to its code. */
#pragma once

#include "symbols/bounds.h"
#include "symbols/symtab.h"

/* Adds .symtab and .dynsym. Returns whether they are likely to name every function. */
bool elf_symbols_add(struct symtab *table, Elf *elf);

/* Seals the table. The bounds give sizes to bare labels. */
void elf_symbols_seal(struct symtab *table, Elf *elf, const struct bounds *bounds, bool complete);
