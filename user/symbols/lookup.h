/* Looking up symbols and data in an ELF file, at their link-time addresses. */
#pragma once

#include "base/cursor.h"
#include "symbols/bounds.h"
#include "symbols/sections.h"

typedef void symbol_visitor(void *context, const char *name, const GElf_Sym *symbol);

/* Visits what .dynsym defines, and then what .symtab does, so it may meet a symbol twice. */
void elf_each_symbol(Elf *elf, symbol_visitor *visit, void *context);

/* Sets the range of each name that is defined, and leaves the others alone. A name may be NULL. */
void elf_find_symbols(Elf *elf, const char *const names[], struct range found[], size_t count);

/* From the address to the end of its section; empty if the file has no bytes there. */
struct cursor elf_bytes_at(Elf *elf, uint64_t address);

/* The number of that size there, or 0. */
uint64_t elf_number_at(Elf *elf, uint64_t address, size_t size);

/* The same for a pointer, which a position-independent file may keep in a relocation instead. */
uint64_t elf_pointer_at(Elf *elf, uint64_t address);

/* How much thread-local data the file has. */
uint64_t elf_thread_local_bytes(Elf *elf);
