/* Block devices, as /proc and /sys show them. `root` is "" on a real machine. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

#define DISK_NAME_BYTES 64

/* A line of /proc/diskstats. All but in_flight count up from boot. */
struct disk_stat {
	dev_t device;
	char name[DISK_NAME_BYTES];
	uint64_t reads, read_bytes, read_ms;
	uint64_t writes, written_bytes, write_ms;
	uint64_t in_flight;
	uint64_t busy_ms;
};

struct disk_stats {
	struct disk_stat *items;
	size_t count, capacity;
};

struct device_list {
	dev_t *items;
	size_t count, capacity;
};

/* The whole disks that have ever been used. The caller frees the vector. */
struct disk_stats disk_stats_read(const char *root);

/* Such as nvme0n1, or MAJOR:MINOR if it is gone. The caller frees it. */
char *disk_name(const char *root, dev_t device);

/* The whole disks that a volume is made of. The caller frees the vector. */
struct device_list disk_members(const char *root, dev_t device);
