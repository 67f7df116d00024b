/* Files that are found by build ID: in folders that the user names, and on debuginfod's servers. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

struct stored_files {
	const char *symbols, *code;
	int worth; /* of the first */
};

/* Set the first two, zero the rest, and end with store_release. */
struct symbol_store {
	struct text_list folders;
	bool uses_debuginfod;
	struct intern ids, paths;
	VEC(struct stored_files) files; /* in step with ids */
};

/* Reads the build ID of every file under the folders. */
int store_index(struct symbol_store *store, struct error *err);

/*
 * Each returns a path that lasts as long as the store, or NULL: of the file that says most of that
 * build's functions, of one that has its instructions, and of one of its source files.
 */
const char *store_symbols(struct symbol_store *store, const char *build_id);
const char *store_code(struct symbol_store *store, const char *build_id);
const char *store_source(struct symbol_store *store, const char *build_id, const char *path);

void store_release(struct symbol_store *store);
