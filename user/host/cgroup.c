#include "host/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/text.h"

/*
 * The options of the file system on that device, such as "rw,cpu,cpuacct". The caller frees them.
 */
static char *mount_options(const char *root, dev_t device)
{
	AUTO_FREE char *mounts = file_text("%s/proc/self/mountinfo", root);
	char *rest = mounts;

	for (char *line; (line = next_line(&rest));) {
		unsigned major, minor;

		if (sscanf(line, "%*d %*d %u:%u", &major, &minor) == 2 &&
		    makedev(major, minor) == device)
			return alloc_text(strrchr(line, ' ') + 1);
	}
	return alloc_text("");
}

/* Lines of /proc/self/cgroup read "3:cpu,cpuacct:/path", and a controller is in one hierarchy. */
static uint32_t v1_hierarchy(const char *root, dev_t device)
{
	AUTO_FREE char *options = mount_options(root, device);
	AUTO_FREE char *hierarchies = file_text("%s/proc/self/cgroup", root);
	char *rest = hierarchies;

	for (char *line; (line = next_line(&rest));) {
		const char *number = strsep(&line, ":"), *controller = strsep(&line, ",:");

		if (controller && text_list_has(options, controller))
			return (uint32_t)strtoul(number, NULL, 10);
	}
	return 0;
}

static bool identify(const char *root, const char *folder, struct cgroup *cgroup)
{
	struct statfs file_system;
	struct stat status;

	if (statfs(folder, &file_system) || stat(folder, &status) || !S_ISDIR(status.st_mode))
		return false;
	cgroup->id = status.st_ino;
	cgroup->hierarchy =
		file_system.f_type == CGROUP_SUPER_MAGIC ? v1_hierarchy(root, status.st_dev) : 0;
	return cgroup->hierarchy || file_system.f_type == CGROUP2_SUPER_MAGIC;
}

int cgroup_find(const char *root, const char *path, struct cgroup *cgroup, struct error *err)
{
	static const char *const mounts[] = { NULL, "/sys/fs/cgroup", "/sys/fs/cgroup/unified" };

	for (size_t i = 0; *path && i < ARRAY_SIZE(mounts); i++) {
		AUTO_FREE char *folder =
			mounts[i] ? alloc_printf("%s%s/%s", root, mounts[i], path + (*path == '/'))
				  : alloc_text(path);

		if (identify(root, folder, cgroup)) {
			cgroup->folder = TAKE(folder);
			return 0;
		}
	}
	return fail(
		err, ENOENT,
		"'%s' is not a cgroup; name a folder under /sys/fs/cgroup ('cat /proc/PID/cgroup' shows a process's)",
		path);
}

bool cgroup_is_populated(const char *folder)
{
	int64_t pid;
	bool populated = file_number(&pid, "%s/cgroup.procs", folder);
	DIR *children = populated ? NULL : opendir(folder);

	for (struct dirent *entry; children && !populated && (entry = readdir(children));) {
		if (entry->d_type != DT_DIR || text_equal(entry->d_name, ".") ||
		    text_equal(entry->d_name, ".."))
			continue;

		AUTO_FREE char *child = alloc_printf("%s/%s", folder, entry->d_name);

		populated = cgroup_is_populated(child);
	}
	if (children)
		closedir(children);
	return populated;
}
