/* Reading the small text files of /proc and /sys. Paths are printf formats. */
#pragma once

#include "base/util.h"

/* Returns the file's text without its last newline, or NULL with errno set. The caller frees it. */
char *file_text(const char *path_format, ...) PRINTF_LIKE(1, 2);

/* The same, for what is left to read from a descriptor. */
char *fd_text(int fd);

/* Reads the number that a file begins with. */
bool file_number(int64_t *value, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* Cuts the next line off *rest, which may be NULL, and returns it; NULL at the end. */
char *next_line(char **rest);

/* Writes all of the bytes. Returns 0 or a negative errno. */
int write_all(int fd, const void *bytes, size_t size);

/* Opens the very file behind an O_PATH descriptor, once it has been seen to be safe to. */
int reopen_for_reading(int handle);
