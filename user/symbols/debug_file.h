/* Finding the separate file that holds a stripped binary's symbols and DWARF. */
#pragma once

#include <libelf.h>

#include "base/util.h"

#define MAX_BUILD_ID_BYTES 64

struct build_id {
	char hex[2 * MAX_BUILD_ID_BYTES + 1]; /* "" if the file has none */
};

struct build_id build_id_of(Elf *elf);
struct build_id build_id_from(const void *bytes, size_t size);

/* Where to look. `open` returns a descriptor of a regular file, or -1. */
struct debug_search {
	int (*open)(void *context, const char *path);
	void *context;
	const char *path; /* of the binary */
};

/* Opens a regular file without blocking on anything else. It fits debug_search.open. */
int open_regular(void *unused, const char *path);

/* Returns the descriptor if its file has that build ID. Otherwise closes it and returns -1. */
int keep_if_built(int fd, const struct build_id *id);

/* Opens a regular file if it has that build ID, in hexadecimal. Otherwise returns -1. */
int open_built(const char *path, const char *build_id);

int debug_file_by_id(const struct debug_search *search, const struct build_id *id);

/* By build ID, then by .gnu_debuglink. A file of another build is never returned. */
int debug_file_open(const struct debug_search *search, Elf *elf);

/* The ELF file in .gnu_debugdata (MiniDebugInfo), inflated, or NULL. The caller frees it. */
void *mini_debug_info(Elf *elf, size_t *size);
