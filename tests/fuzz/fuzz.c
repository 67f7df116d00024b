#include "fuzz/fuzz.h"

#include <sys/mman.h>

#include "base/file.h"
#include "recording/chunk.h"

struct memory_file memory_file_of(const void *bytes, size_t size)
{
	struct memory_file file = { .fd = memfd_create("input", MFD_CLOEXEC) };

	if (write_all(file.fd, bytes, size))
		abort();
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

void memory_file_release(struct memory_file *file)
{
	cleanup_fd(&file->fd);
}

void wrap_records(struct buffer *file, const uint8_t *records, size_t size)
{
	buffer_put(file, FILE_MAGIC, FILE_MAGIC_BYTES);
	chunk_pack(file, CHUNK_END, 0, &(struct buffer){ (uint8_t *)records, size, size });
}
