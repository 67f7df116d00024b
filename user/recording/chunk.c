#include "recording/chunk.h"

#include <errno.h>
#include <zlib.h>

static const uint8_t sync_marker[] = { 0xeb, 0x9f, 0xc4, 0x1d };

static uint32_t checksum(const uint8_t *bytes, size_t size)
{
	return (uint32_t)crc32_z(0, bytes, size);
}

int chunk_pack(struct buffer *out, enum chunk_type type, uint32_t sequence,
	       const struct buffer *plain)
{
	uLongf stored_bytes = compressBound(plain->count);
	AUTO_FREE uint8_t *stored = alloc_resized(NULL, stored_bytes, 1);
	size_t start = out->count;

	if (compress(stored, &stored_bytes, plain->items, plain->count) != Z_OK)
		return -ENOMEM;
	buffer_put(out, sync_marker, sizeof(sync_marker));
	buffer_put_fixed(out, FORMAT_VERSION, 2);
	buffer_put_fixed(out, type, 2);
	buffer_put_fixed(out, sequence, 4);
	buffer_put_fixed(out, stored_bytes, 4);
	buffer_put_fixed(out, plain->count, 4);
	buffer_put_fixed(out, checksum(stored, stored_bytes), 4);
	buffer_put_fixed(out, checksum(out->items + start, out->count - start), 4);
	buffer_put(out, stored, stored_bytes);
	return 0;
}

void chunk_seek(struct cursor *file)
{
	const uint8_t *marker =
		memmem(file->at, cursor_left(file), sync_marker, sizeof(sync_marker));

	file->at = marker ? marker : file->end;
}

bool chunk_read_header(struct cursor *file, struct chunk_header *header)
{
	struct cursor in = *file;

	if (cursor_left(&in) < CHUNK_HEADER_BYTES ||
	    memcmp(cursor_bytes(&in, sizeof(sync_marker)), sync_marker, sizeof(sync_marker)) != 0)
		return false;
	header->version = (uint32_t)cursor_fixed(&in, 2);
	header->type = (uint32_t)cursor_fixed(&in, 2);
	header->sequence = (uint32_t)cursor_fixed(&in, 4);
	header->stored_bytes = (uint32_t)cursor_fixed(&in, 4);
	header->plain_bytes = (uint32_t)cursor_fixed(&in, 4);
	header->stored_crc = (uint32_t)cursor_fixed(&in, 4);
	if (cursor_fixed(&in, 4) != checksum(file->at, CHUNK_HEADER_BYTES - 4))
		return false;
	*file = in;
	return true;
}

bool chunk_find_header(struct cursor *file, struct chunk_header *header)
{
	for (chunk_seek(file); cursor_left(file); file->at++, chunk_seek(file)) {
		struct cursor ahead = *file;

		if (chunk_read_header(&ahead, header))
			return true;
	}
	return false;
}

bool chunk_read_body(struct cursor *file, const struct chunk_header *header, struct buffer *plain)
{
	uLongf plain_bytes = header->plain_bytes;

	if (header->plain_bytes > CHUNK_MAX_BYTES ||
	    header->stored_bytes > MIN(CHUNK_MAX_BYTES, cursor_left(file)) ||
	    checksum(file->at, header->stored_bytes) != header->stored_crc)
		return false;
	vec_reserve(plain, plain_bytes);
	if (uncompress(plain->items, &plain_bytes, file->at, header->stored_bytes) != Z_OK ||
	    plain_bytes != header->plain_bytes)
		return false;
	plain->count = plain_bytes;
	file->at += header->stored_bytes;
	return true;
}
