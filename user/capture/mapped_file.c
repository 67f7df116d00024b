#include "capture/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/text.h"

/* overlayfs and btrfs show one device in mappings and another to stat. */
static bool is_same_inode(int fd, const struct stat *status, const struct mapped_code *code)
{
	struct statfs file_system;

	if (status->st_dev == code->device)
		return status->st_ino == code->inode;
	/* overlayfs may put a layer's number in the high bits. */
	return (uint32_t)status->st_ino == (uint32_t)code->inode && !fstatfs(fd, &file_system) &&
	       (file_system.f_type == OVERLAYFS_SUPER_MAGIC ||
		file_system.f_type == BTRFS_SUPER_MAGIC);
}

/* A program built anew often gets the inode number of the one that it replaced. */
static bool is_same_generation(int fd, const struct mapped_code *code)
{
	long generation = 0;

	return !code->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == (uint32_t)code->generation;
}

/* Looks before it opens: opening a device or a FIFO can block, or act. */
static PRINTF_LIKE(3, 4) int open_if_mapped(const struct mapped_code *code, struct stat *status,
					    const char *format, ...)
{
	char path[PATH_MAX + 64];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);

	if (handle < 0 || fstat(handle, status) || !S_ISREG(status->st_mode) ||
	    !is_same_inode(handle, status, code))
		return -1;

	AUTO_CLOSE int fd = reopen_for_reading(handle);

	return fd >= 0 && is_same_generation(fd, code) ? take_fd(&fd) : -1;
}

int mapped_file_open(const struct space *space, pid_t tid, const struct mapped_code *code,
		     struct stat *status)
{
	/* The last three serve a process that has exited. */
	const pid_t views[] = { tid, space->tgid, space->parent_tgid, getpid() };
	int fd = open_if_mapped(code, status, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
				code->start, code->end);

	if (fd < 0)
		fd = open_if_mapped(code, status, "/proc/%d/exe", tid);
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(views); i++)
		fd = open_if_mapped(code, status, "/proc/%d/root%s", views[i], code->path);
	return fd;
}

char *mapped_file_path(const struct mapped_code *code)
{
	static const char suffix[] = " (deleted)";

	return alloc_printf(
		"%.*s",
		(int)(strlen(code->path) - (text_ends(code->path, suffix) ? strlen(suffix) : 0)),
		code->path);
}
