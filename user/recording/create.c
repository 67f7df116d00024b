#include "recording/create.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#define MAX_LINK_DEPTH 16

static int cannot_create(const struct creation *creation, struct error *err)
{
	return fail(err, errno, "cannot create %s: %m. Choose another place with %s",
		    creation->path, creation->flag);
}

static int in_use(const struct creation *creation, struct error *err)
{
	return fail(err, EBUSY,
		    "another recorder is writing %s; wait for it, or choose another place with %s",
		    creation->path, creation->flag);
}

static void make_folder(int base, const char *name, struct file_owner owner)
{
	/* Through a descriptor, so that a link or a file put in its place is not given away. */
	AUTO_CLOSE int fd = mkdirat(base, name, 0777)
				    ? -1
				    : openat(base, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && owner.uid != geteuid() && fchown(fd, owner.uid, owner.gid))
		log_warning("cannot give the folder %s to user %u: %m", name, owner.uid);
}

/*
 * Opens a folder one component at a time, so that every link on the way is seen and cannot be
 * swapped after its owner was checked.
 */
static int open_folder(const struct creation *creation, int base, char *folder, int depth,
		       struct error *err)
{
	AUTO_CLOSE int fd = openat(base, *folder == '/' ? "/" : ".", O_PATH | O_CLOEXEC);

	for (const char *name; fd >= 0 && (name = strsep(&folder, "/"));) {
		if (creation->makes_folders && !depth)
			make_folder(fd, name, creation->owner);

		AUTO_CLOSE int next =
			openat(fd, *name ? name : ".", O_PATH | O_NOFOLLOW | O_CLOEXEC);
		char target[PATH_MAX] = "";
		struct stat status;

		if (next < 0 || fstat(next, &status))
			return cannot_create(creation, err);
		if (S_ISLNK(status.st_mode)) {
			if (status.st_uid && status.st_uid != creation->owner.uid)
				return fail(
					err, EPERM,
					"will not create %s: '%s' is a symbolic link that belongs to another user. Name the real folder with %s",
					creation->path, name, creation->flag);
			errno = ELOOP;
			if (depth == MAX_LINK_DEPTH ||
			    readlinkat(next, "", target, sizeof(target) - 1) < 0)
				return cannot_create(creation, err);
			cleanup_fd(&next);
			next = open_folder(creation, fd, target, depth + 1, err);
			if (next < 0)
				return next;
		}
		cleanup_fd(&fd);
		fd = take_fd(&next);
	}
	return fd < 0 ? cannot_create(creation, err) : take_fd(&fd);
}

int creation_open_folder(const struct creation *creation, const char *path, struct error *err)
{
	AUTO_FREE char *copy = alloc_text(path);

	return open_folder(creation, AT_FDCWD, copy, 0, err);
}

static bool is_locked(int fd)
{
	return flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
}

static bool still_named(int fd, int folder, const char *name)
{
	struct stat opened, named;

	return !fstat(fd, &opened) && !fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) &&
	       opened.st_ino == named.st_ino;
}

static bool is_null_device(const struct stat *status)
{
	return S_ISCHR(status->st_mode) && status->st_rdev == makedev(1, 3);
}

/* Locks the file that has the name now, which stays until the commit. */
static int hold_earlier(struct creation *creation, const struct stat *status, struct error *err)
{
	const char *path = creation->path, *name = path_name(path);

	if (S_ISLNK(status->st_mode))
		return fail(
			err, ELOOP,
			"will not write through %s: it is a symbolic link. Remove it, or choose another place with %s",
			path, creation->flag);
	if (!S_ISREG(status->st_mode))
		return fail(
			err, EINVAL,
			"cannot record into %s: it is not a regular file. Choose another place with %s",
			path, creation->flag);
	creation->earlier =
		openat(creation->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (creation->earlier < 0)
		return cannot_create(creation, err);
	if (is_locked(creation->earlier) || !still_named(creation->earlier, creation->folder, name))
		return in_use(creation, err);
	return 0;
}

int creation_begin(struct creation *creation, struct error *err)
{
	const struct file_owner owner = creation->owner;
	const char *path = creation->path, *name = path_name(path);
	AUTO_FREE char *folder_path = alloc_printf("%.*s", (int)(name - path), path);
	struct stat status;

	creation->has_begun = true;
	creation->earlier = -1;
	creation->folder = open_folder(creation, AT_FDCWD, folder_path, 0, err);
	if (creation->folder < 0)
		return creation->folder;

	bool exists = !fstatat(creation->folder, *name ? name : ".", &status, AT_SYMLINK_NOFOLLOW);

	if (exists && is_null_device(&status)) {
		int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

		return null < 0 ? cannot_create(creation, err) : null;
	}
	if (exists && hold_earlier(creation, &status, err))
		return error_result(err);

	AUTO_FREE char *draft =
		exists ? alloc_printf(".ebprof-%d-%" PRIx64, getpid(), monotonic_ns())
		       : alloc_text(name);
	AUTO_CLOSE int fd =
		openat(creation->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno == EEXIST ? in_use(creation, err) : cannot_create(creation, err);
	if (is_locked(fd) || !still_named(fd, creation->folder, draft))
		return in_use(creation, err);
	if (fchmod(fd, 0600) || (owner.uid != geteuid() && fchown(fd, owner.uid, owner.gid)))
		log_warning("cannot make %s private to user %u: %m", path, owner.uid);
	creation->draft = TAKE(draft);
	return take_fd(&fd);
}

int creation_commit(struct creation *creation, struct error *err)
{
	const char *path = creation->path, *name = path_name(path);
	AUTO_FREE char *old_name = alloc_printf("%s.old", name);
	int folder = creation->folder;

	if (creation->earlier >= 0 && (renameat(folder, name, folder, old_name) ||
				       renameat(folder, creation->draft, folder, name)))
		return fail(
			err, errno,
			"cannot keep the earlier %s as %s.old: %m. Choose another place with %s",
			path, path, creation->flag);
	free(TAKE(creation->draft));
	return 0;
}

void creation_release(struct creation *creation)
{
	if (!creation->has_begun)
		return;
	if (creation->draft)
		unlinkat(creation->folder, creation->draft, 0);
	free(creation->draft);
	cleanup_fd(&creation->earlier);
	cleanup_fd(&creation->folder);
}
