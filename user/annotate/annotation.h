/* Where within one function its weight lies: by line of source, and by instruction. */
#pragma once

#include "profile/profile.h"
#include "symbols/store.h"

struct spent {
	uint64_t self;  /* in the code itself, with whatever is inlined there */
	uint64_t total; /* with what it calls */
};

struct annotated_line {
	uint64_t number;
	const char *text; /* NULL if the file is not shown */
	struct spent spent;
};

struct annotated_file {
	const char *path;                 /* as it was recorded */
	const char *found;                /* where it was read, or NULL */
	const char *proof;                /* why that is taken for the same file */
	VEC(struct annotated_line) lines; /* in order */
};

struct instruction {
	uint64_t address, size_bytes;
	const char *text;
	const char *file; /* "" if unknown */
	unsigned line;
	struct spent spent;
};

/* The function's instructions within one symbol: its own, a piece of it, or one that inlined it. */
struct code_block {
	const char *name;
	uint64_t start, size_bytes;
	bool is_inlined;
	struct spent spent;
	VEC(struct instruction) instructions; /* in order; empty if they could not be read */
};

struct annotation {
	const struct function *function; /* one of those that the profile has for its lines */
	struct spent spent;
	VEC(struct annotated_file) files;
	VEC(struct code_block) blocks; /* heaviest first */
	struct text_list notes;        /* what is missing, and how to get it */
};

/* All texts are printable, and belong to it or to the profile. */
struct annotations {
	const struct profile *profile;
	VEC(struct annotation) list; /* heaviest first */
	size_t match_count;          /* of which only the heaviest few are listed */
	struct intern texts;
};

struct annotation_request {
	const char *name; /* as the user has typed it */
	struct symbol_store *store;
	struct text_list source_folders;
};
