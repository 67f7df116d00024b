#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

#include "base/buffer.h"

#define MAX_TEXT_BYTES (256U << 20)
#define READ_BYTES     4096

char *fd_text(int fd)
{
	struct buffer text = {};
	ssize_t got;

	do {
		vec_reserve(&text, text.count + READ_BYTES + 1);
		got = read(fd, text.items + text.count, text.capacity - text.count - 1);
		text.count += (size_t)MAX(got, 0);
	} while (got > 0 && text.count <= MAX_TEXT_BYTES);
	if (got) {
		free(text.items);
		errno = got > 0 ? EFBIG : errno;
		return NULL;
	}
	if (text.count && *vec_last(&text) == '\n')
		text.count--;
	text.items[text.count] = 0;
	return (char *)text.items;
}

static PRINTF_LIKE(1, 0) char *read_text(const char *path_format, va_list args)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), path_format, args);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? NULL : fd_text(fd);
}

char *file_text(const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	char *text = read_text(path_format, args);
	va_end(args);
	return text;
}

bool file_number(int64_t *value, const char *path_format, ...)
{
	va_list args;
	char *end;

	va_start(args, path_format);
	AUTO_FREE char *text = read_text(path_format, args);
	va_end(args);
	if (!text)
		return false;
	*value = strtoll(text, &end, 10);
	return end != text;
}

char *next_line(char **rest)
{
	return *rest && **rest ? strsep(rest, "\n") : NULL;
}

int write_all(int fd, const void *bytes, size_t size)
{
	for (const char *at = bytes; size;) {
		ssize_t written = write(fd, at, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return -errno;
		at += written;
		size -= (size_t)written;
	}
	return 0;
}

int reopen_for_reading(int handle)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}
