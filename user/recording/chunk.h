/* Chunks: the checksummed, deflated units that a recording is made of. */
#pragma once

#include "recording/codec.h"

#define FILE_MAGIC         "\177EBPROF\n"
#define FILE_MAGIC_BYTES   8
#define FORMAT_VERSION     2
#define CHUNK_HEADER_BYTES 28
#define CHUNK_MAX_BYTES    (1U << 20) /* of its body, deflated or not */

struct chunk_header {
	uint32_t version, type, sequence;
	uint32_t stored_bytes, plain_bytes, stored_crc;
};

/* Appends to `out` a whole chunk that holds the bytes of `plain`. Returns 0 or a negative errno. */
int chunk_pack(struct buffer *out, enum chunk_type type, uint32_t sequence,
	       const struct buffer *plain);

/* Moves the cursor to the next sync marker, or to its end. */
void chunk_seek(struct cursor *file);

/* Reads a header, and moves the cursor past it, only if it is intact. */
bool chunk_read_header(struct cursor *file, struct chunk_header *header);

/* Moves the cursor to the start of the next intact header, and reads that. */
bool chunk_find_header(struct cursor *file, struct chunk_header *header);

/* Fills `plain` from the bytes after a header, and moves past them, only if they are intact. */
bool chunk_read_body(struct cursor *file, const struct chunk_header *header, struct buffer *plain);
