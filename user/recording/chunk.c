#include "recording/chunk.h"

#include <errno.h>
#include <zlib.h>

#include "recording/columns.h"

#define BLOCK_HEADER_BYTES 8
/* In columns, very regular records would shrink so far that a reader took them for a bomb. */
#define MAX_COLUMNS_RATIO 10

static const uint8_t sync_marker[] = { 0xeb, 0x9f, 0xc4, 0x1d };

static uint32_t checksum(const uint8_t *bytes, size_t size)
{
	return (uint32_t)crc32_z(0, bytes, size);
}

static bool deflate_columns(const struct columns *columns, struct buffer *stored)
{
	z_stream stream = { .next_in = columns->bytes.items };

	if (deflateInit(&stream, Z_DEFAULT_COMPRESSION) != Z_OK)
		return false;
	vec_reserve(stored, deflateBound(&stream, columns->bytes.count) +
				    columns->ends.count * BLOCK_HEADER_BYTES);
	stream.next_out = stored->items;
	stream.avail_out = (uInt)stored->capacity;
	vec_each (end, &columns->ends) {
		stream.avail_in = (uInt)(*end - stream.total_in);
		deflate(&stream, Z_BLOCK);
	}
	stream.avail_in = (uInt)(columns->bytes.count - stream.total_in);

	int result = deflate(&stream, Z_FINISH);

	stored->count = stream.total_out;
	deflateEnd(&stream);
	return result == Z_STREAM_END;
}

int chunk_pack(struct buffer *out, enum chunk_type type, uint32_t sequence,
	       const struct buffer *plain)
{
	CLEANUP(columns_release) struct columns columns = {};
	struct buffer stored = {};
	size_t start = out->count;

	columns_from_records(&columns, plain);

	bool is_packed = deflate_columns(&columns, &stored);

	if (is_packed && plain->count > MAX_COLUMNS_RATIO * stored.count) {
		columns_release(&columns);
		columns_of_whole_records(&columns, plain);
		is_packed = deflate_columns(&columns, &stored);
	}
	if (!is_packed) {
		vec_free(&stored);
		return -ENOMEM;
	}
	buffer_put(out, sync_marker, sizeof(sync_marker));
	buffer_put_fixed(out, FORMAT_VERSION, 2);
	buffer_put_fixed(out, type, 2);
	buffer_put_fixed(out, sequence, 4);
	buffer_put_fixed(out, stored.count, 4);
	buffer_put_fixed(out, columns.bytes.count, 4);
	buffer_put_fixed(out, checksum(stored.items, stored.count), 4);
	buffer_put_fixed(out, checksum(out->items + start, out->count - start), 4);
	buffer_put(out, stored.items, stored.count);
	vec_free(&stored);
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

static bool inflate_body(const struct cursor *file, const struct chunk_header *header,
			 struct buffer *plain)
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
	return true;
}

/* Format 1 has no columns, and a type of chunk that is not known may have none. */
bool chunk_read_body(struct cursor *file, const struct chunk_header *header, struct buffer *plain)
{
	struct buffer columns = {};
	bool is_intact = header->version < 2 || header->type >= CHUNK_TYPE_LIMIT
				 ? inflate_body(file, header, plain)
				 : inflate_body(file, header, &columns) &&
					   columns_to_records(&columns, plain);

	vec_free(&columns);
	if (is_intact)
		file->at += header->stored_bytes;
	return is_intact;
}
