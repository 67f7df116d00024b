#pragma once

#include <stddef.h>

#define MD5_WORDS 4

/* It is libiberty's, whose header for it is not installed. */
void *md5_buffer(const char *bytes, size_t size, void *digest);
