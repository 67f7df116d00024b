/* What a reader could not use of a recording, and where. */
#pragma once

#include "base/util.h"

#define MAX_FLAWS 100

enum flaw_kind {
	FLAW_BYTES,    /* bytes that belong to no intact chunk */
	FLAW_RECORDS,  /* a chunk whose checksums hold, but which has a malformed record */
	FLAW_CHUNKS,   /* a gap in the sequence */
	FLAW_NO_MAGIC, /* the file begins with its first chunk */
	FLAW_NO_END,
	FLAW_KIND_COUNT,
};

struct flaw {
	enum flaw_kind kind;
	uint64_t offset, size_bytes; /* what is missing has no size */
	uint64_t first_chunk, chunks;
};

/* A zeroed one is that of a whole file. */
struct damage {
	uint64_t skipped_bytes, missing_chunks;
	uint64_t first_offset;        /* of the skipped bytes */
	bool unfinished;              /* there is no end chunk */
	struct flaw flaws[MAX_FLAWS]; /* the first ones */
	uint64_t flaw_count;          /* of all */
	struct flaw last;
};

/* Flaws must come in the order of the file. Skipped bytes that adjoin become one. */
void damage_add(struct damage *damage, struct flaw flaw);

/* Returns a warning for the caller to free, or NULL if no record can have been lost. */
char *damage_warning(const struct damage *damage, const char *path, uint64_t file_bytes);
