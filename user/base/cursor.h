/*
 * The one reader of untrusted bytes. A read that would pass the end returns zero, empties the
 * cursor and sets `failed`, so a parser may check once, after its last read.
 */
#pragma once

#include "base/util.h"

struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = size ? (const uint8_t *)bytes + size : bytes };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

/* Passes over `size` bytes and returns their start, or NULL. */
const void *cursor_bytes(struct cursor *cursor, uint64_t size);
/* Passes over `size` bytes and returns a cursor over them. */
struct cursor cursor_slice(struct cursor *cursor, uint64_t size);
/* A little-endian number of 1 to 8 bytes. */
uint64_t cursor_fixed(struct cursor *cursor, size_t size);
/* An unsigned LEB128 number. */
uint64_t cursor_varint(struct cursor *cursor);
/* Moves the sign to the lowest bit, which keeps a small step small in either direction. */
static inline uint64_t zigzag_encode(uint64_t step)
{
	return step << 1 ^ -(step >> 63);
}

/* The signed number, in two's complement, whose sign was moved to the lowest bit. */
static inline uint64_t zigzag_decode(uint64_t stored)
{
	return stored >> 1 ^ -(stored & 1);
}

/* Passes over the bytes of the text if they come next, and returns whether they did. */
bool cursor_skip_text(struct cursor *cursor, const char *text);
/* Text that ends in a NUL; "" on failure. */
const char *cursor_text(struct cursor *cursor);
