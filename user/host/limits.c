#include "host/limits.h"

#include <math.h>

#include "base/file.h"
#include "base/text.h"

/* cgroup v1 shows no limit as the largest number of whole pages. */
#define UNLIMITED_BYTES 0x1p62

/* The number after a key in one of a cgroup's files. "max" and a missing one are `otherwise`. */
static double number_in(const char *folder, const char *file, const char *key, double otherwise)
{
	AUTO_FREE char *text = file_text("%s/%s", folder, file);
	const char *found = text ? strstr(text, key) : NULL;
	char *end;

	if (!found)
		return otherwise;
	found += strlen(key);

	double number = strtod(found, &end);

	return end == found || number < 0 || number >= UNLIMITED_BYTES ? otherwise : number;
}

/* Each of these reads the files of v2 and of v1, of which one kind is absent. */

static void read_cpu(struct limits *limits, const char *folder)
{
	double v2 =
		number_in(folder, "cpu.max", "", INFINITY) / number_in(folder, "cpu.max", " ", 1);
	double v1 = number_in(folder, "cpu.cfs_quota_us", "", INFINITY) /
		    number_in(folder, "cpu.cfs_period_us", "", 1);

	limits->cpus = fmin(limits->cpus, fmin(v1, v2));
}

static void read_memory(struct limits *limits, const char *folder)
{
	double bytes = fmin(number_in(folder, "memory.limit_in_bytes", "", INFINITY),
			    fmin(number_in(folder, "memory.max", "", INFINITY),
				 number_in(folder, "memory.high", "", INFINITY)));
	double used = number_in(folder, "memory.current", "", 0) +
		      number_in(folder, "memory.usage_in_bytes", "", 0) -
		      number_in(folder, "memory.stat", "inactive_file ", 0);
	double hits = number_in(folder, "memory.failcnt", "", 0) +
		      number_in(folder, "memory.events", "\nhigh ", 0) +
		      number_in(folder, "memory.events", "\nmax ", 0);

	limits->memory_bytes = fmin(limits->memory_bytes, bytes);
	limits->memory_room_bytes = fmin(limits->memory_room_bytes, bytes - used);
	limits->memory_hits = fmax(limits->memory_hits, isfinite(bytes) ? hits : 0);
}

static void read_io(struct limits *limits, const char *folder)
{
	static const char *const files[] = {
		"io.max",
		"blkio.throttle.read_bps_device",
		"blkio.throttle.write_bps_device",
		"blkio.throttle.read_iops_device",
		"blkio.throttle.write_iops_device",
	};

	limits->io = limits->io ?: alloc_text("");
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO_FREE char *text = file_text("%s/%s", folder, files[i]);
		char *rest = text;

		for (const char *line; (line = next_line(&rest));) {
			AUTO_FREE char *before = limits->io;

			limits->io = alloc_printf("%s%s%s %s", before, *before ? ", " : "",
						  files[i], line);
		}
	}
}

/*
 * Lines read "3:cpu,cpuacct:/path", or "0::/path" for v2. `top` is the length of the mount's path.
 */
static char *folder_of(const char *root, pid_t pid, const char *controller, size_t *top)
{
	AUTO_FREE char *text = file_text("%s/proc/%d/cgroup", root, pid);
	const char *mount = NULL, *path = NULL;
	char *rest = text;

	for (char *line; (line = next_line(&rest));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (line && (text_list_has(controllers, controller) || (!*controllers && !path))) {
			mount = controllers;
			path = line;
		}
	}
	/* A path through ".." is outside this cgroup namespace. */
	if (!path || text_starts(path, "/.."))
		return NULL;

	char *folder = alloc_printf("%s/sys/fs/cgroup/%s%s", root, mount, path);

	*top = strlen(folder) - strlen(path);
	return folder;
}

static void read_upwards(struct limits *limits, const char *root, pid_t pid, const char *controller,
			 void (*read_one)(struct limits *limits, const char *folder))
{
	size_t top = 0;
	AUTO_FREE char *folder = folder_of(root, pid, controller, &top);

	for (char *end = folder ? strchr(folder, 0) : NULL; end && end >= folder + top;
	     end = strrchr(folder, '/')) {
		*end = 0;
		if (!access(folder, R_OK))
			read_one(limits, folder);
	}
}

struct limits limits_of(const char *root, pid_t pid)
{
	struct limits limits = { NAN, NAN, NAN, NAN, NULL };

	read_upwards(&limits, root, pid, "cpu", read_cpu);
	read_upwards(&limits, root, pid, "memory", read_memory);
	read_upwards(&limits, root, pid, "blkio", read_io);
	return limits;
}

void limits_release(struct limits *limits)
{
	free(limits->io);
}
