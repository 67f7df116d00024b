#include "host/disks.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/text.h"

#define SECTOR_BYTES 512

static char *folder_of(const char *root, dev_t device)
{
	return alloc_printf("%s/sys/dev/block/%u:%u", root, major(device), minor(device));
}

static bool is_partition(const char *folder)
{
	AUTO_FREE char *marker = alloc_printf("%s/partition", folder);

	return !access(marker, F_OK);
}

struct disk_stats disk_stats_read(const char *root)
{
	AUTO_FREE char *text = file_text("%s/proc/diskstats", root);
	struct disk_stats stats = {};
	char *rest = text;

	for (const char *line; (line = next_line(&rest));) {
		struct disk_stat stat = {};
		unsigned major, minor;

		if (sscanf(line,
			   "%u %u %63s %" SCNu64 " %*u %" SCNu64 " %" SCNu64 " %" SCNu64
			   " %*u %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64,
			   &major, &minor, stat.name, &stat.reads, &stat.read_bytes, &stat.read_ms,
			   &stat.writes, &stat.written_bytes, &stat.write_ms, &stat.in_flight,
			   &stat.busy_ms) != 11 ||
		    !(stat.reads + stat.writes + stat.in_flight))
			continue;
		stat.device = makedev(major, minor);
		stat.read_bytes *= SECTOR_BYTES;
		stat.written_bytes *= SECTOR_BYTES;

		AUTO_FREE char *folder = folder_of(root, stat.device);

		if (!is_partition(folder))
			vec_push(&stats, stat);
	}
	return stats;
}

char *disk_name(const char *root, dev_t device)
{
	AUTO_FREE char *folder = folder_of(root, device);
	char target[PATH_MAX] = "";

	return alloc_text(
		path_name(readlink(folder, target, sizeof(target) - 1) > 0 ? target : folder));
}

struct device_list disk_members(const char *root, dev_t device)
{
	AUTO_FREE char *folder = folder_of(root, device);
	AUTO_FREE char *list_path = alloc_printf("%s/slaves", folder);
	DIR *list = opendir(list_path);
	struct device_list members = {};

	for (struct dirent *entry; list && (entry = readdir(list));) {
		AUTO_FREE char *member = alloc_printf("%s/%s", list_path, entry->d_name);
		AUTO_FREE char *number =
			*entry->d_name == '.'
				? NULL
				: file_text("%s/%sdev", member, is_partition(member) ? "../" : "");
		unsigned major, minor;

		if (number && sscanf(number, "%u:%u", &major, &minor) == 2)
			vec_push(&members, makedev(major, minor));
	}
	if (list)
		closedir(list);
	return members;
}
