/*
 * Source lines and inlined calls, from a file's DWARF. Opening one and its first answers are slow.
 */
#pragma once

#include "symbols/debug_file.h"

#define MAX_INLINE_DEPTH 32

/* Where execution stands in one function. The texts belong to the source. */
struct place {
	const char *name; /* of an inlined function; "" for the one that holds the address */
	const char *file;
	unsigned line;
};

struct source;

bool has_dwarf(Elf *elf);

/* The descriptor of the file that dwz moved part of this one's DWARF into, or -1. */
int shared_dwarf_open(const struct debug_search *search, Elf *elf);

/* Takes ownership of both descriptors; the second may be -1. Returns NULL if they are of no use. */
struct source *source_open(int fd, int shared_fd);

/* Fills in the function that holds the address, then each call inlined there. Returns how many. */
size_t source_places(struct source *source, uint64_t address,
		     struct place places[MAX_INLINE_DEPTH]);

/* Visits the symbol, or failing that the name, of each function that was inlined somewhere. */
void source_each_inlined(struct source *source, void (*visit)(void *context, const char *symbol),
			 void *context);

/* The rest are of the compilation unit that holds the address. */

/* The folder in which it was compiled, or "". */
const char *source_folder(struct source *source, uint64_t address);

typedef void declaration_visitor(void *context, const char *name, unsigned line);

/* Visits the functions that a programmer wrote in that file. */
void source_each_declaration(struct source *source, uint64_t address, const char *file,
			     declaration_visitor *visit, void *context);

enum checksum_match {
	CHECKSUM_ABSENT,
	CHECKSUM_SAME,
	CHECKSUM_DIFFERENT,
};

/* Whether those are the bytes of one of its source files. */
enum checksum_match source_checksum(struct source *source, uint64_t address, const void *bytes,
				    size_t size);

void source_free(struct source *source);
DEFINE_CLEANUP(source)
