#include "kernel/tables.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "base/alloc.h"

struct table_copy table_read(int fd, enum table_reading reading)
{
	struct bpf_map_info info = {};
	uint32_t info_size = sizeof(info), position;

	if (bpf_obj_get_info_by_fd(fd, &info, &info_size))
		return (struct table_copy){};

	/* Room for a full map, of which only the pages that are filled get touched. */
	struct table_copy copy = {
		.keys = alloc_resized(NULL, info.max_entries, info.key_size),
		.values = alloc_resized(NULL, info.max_entries, info.value_size),
		.count = info.max_entries,
	};
	int result =
		(reading == TABLE_EMPTY ? bpf_map_lookup_and_delete_batch : bpf_map_lookup_batch)(
			fd, NULL, &position, copy.keys, copy.values, &copy.count, NULL);

	if (result && result != -ENOENT) /* which marks the end */
		copy.count = 0;
	return copy;
}

void table_copy_release(struct table_copy *copy)
{
	free(copy->keys);
	free(copy->values);
}

struct table_view table_map(int fd)
{
	struct bpf_map_info info = {};

	bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){ sizeof(info) });

	size_t size = (size_t)info.max_entries * info.value_size;
	const void *values = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	return values == MAP_FAILED ? (struct table_view){} : (struct table_view){ values, size };
}

void table_unmap(struct table_view *view)
{
	if (view->values)
		munmap((void *)view->values, view->size_bytes);
}
