/*
 * Where to probe on a process's behalf. It reads links only, so a stuck file system cannot hold it
 * up.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/text.h"
#include "host/probe.h"

#define MAX_DESCRIPTORS 4096

enum {
	RANK_WORKING_FOLDER = 1,
	RANK_OWN_OUTPUT,
	RANK_READ,
	RANK_WRITTEN,
};

static bool could_be_data(const char *path)
{
	static const char *const others[] = { "/proc/",  "/sys/", "/dev/", "/run/",
					      "/memfd:", "/usr/", "/etc/" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (text_starts(path, others[i]))
			return false;
	return *path == '/' && !text_ends(path, ".jar");
}

static void offer(struct probe_site *site, int rank, int folder_fd, const char *link)
{
	char path[PATH_MAX] = "";

	if (rank <= site->rank || readlinkat(folder_fd, link, path, sizeof(path) - 1) <= 0)
		return;
	if (rank != RANK_WORKING_FOLDER) {
		if (!could_be_data(path))
			return;
		*MAX(strrchr(path, '/'), path + 1) = 0;
	}
	free(site->folder);
	site->folder = alloc_text(path);
	site->rank = rank;
}

static void offer_open_files(struct probe_site *site, pid_t pid)
{
	AUTO_FREE char *path = alloc_printf("/proc/%d/fd", pid);
	DIR *folder = opendir(path);
	struct dirent *entry;
	struct stat link;
	uint64_t fd;

	for (int i = 0; folder && i < MAX_DESCRIPTORS && (entry = readdir(folder)); i++) {
		if (!text_to_u64(entry->d_name, &fd) ||
		    fstatat(dirfd(folder), entry->d_name, &link, AT_SYMLINK_NOFOLLOW))
			continue;

		int written = fd > STDERR_FILENO ? RANK_WRITTEN : RANK_OWN_OUTPUT;

		offer(site, link.st_mode & S_IWUSR ? written : RANK_READ, dirfd(folder),
		      entry->d_name);
	}
	if (folder)
		closedir(folder);
}

void probe_site_visit(struct probe_site *site, pid_t pid)
{
	AUTO_FREE char *root = alloc_printf("/proc/%d/root", pid);
	AUTO_FREE char *working = alloc_printf("/proc/%d/cwd", pid);
	int root_fd = open(root, O_PATH | O_CLOEXEC);

	if (root_fd < 0)
		return;
	cleanup_fd(&site->root_fd);
	site->root_fd = root_fd;

	struct cpu_list cpus = cpus_of_process(pid);

	if (cpus.count) {
		vec_free(&site->cpus);
		site->cpus = cpus;
	}
	offer(site, RANK_WORKING_FOLDER, AT_FDCWD, working);
	if (pid != getpid())
		offer_open_files(site, pid);
}

void probe_site_release(struct probe_site *site)
{
	cleanup_fd(&site->root_fd);
	vec_free(&site->cpus);
	free(site->folder);
}
