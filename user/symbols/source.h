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

void source_free(struct source *source);
DEFINE_CLEANUP(source)
