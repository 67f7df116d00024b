/* The BPF maps in which the kernel adds things up. */
#pragma once

#include "base/util.h"

/* A copy of a map's entries. End with table_copy_release. */
struct table_copy {
	void *keys, *values;
	uint32_t count;
};

enum table_reading {
	TABLE_KEEP,
	TABLE_EMPTY, /* the entries are removed as they are read */
};

struct table_copy table_read(int fd, enum table_reading reading);
void table_copy_release(struct table_copy *copy);

/* An array that the kernel shares, which is read in place. It is empty if it cannot be mapped. */
struct table_view {
	const void *values;
	size_t size_bytes;
};

struct table_view table_map(int fd);
void table_unmap(struct table_view *view);
