#include "fleet/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/alloc.h"

#define WHOLE   ".data"
#define PARTIAL WHOLE PARTIAL_SUFFIX

int folder_open(const char *path, struct error *err)
{
	if (mkdir(path, 0777) && errno != EEXIST)
		return fail(err, errno, "cannot make the folder %s: %m", path);

	AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 || access(path, W_OK))
		return fail(err, errno, "cannot write recordings in %s: %m. Name a folder with -o",
			    path);
	if (flock(folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return fail(
			err, EBUSY,
			"another ebprof fleet is writing in %s; wait for it, or name another folder with -o",
			path);
	return take_fd(&folder);
}

static int change_suffix(int folder, const char *name, const char *from, const char *to)
{
	AUTO_FREE char *old = alloc_printf("%s%s", name, from);
	AUTO_FREE char *new = alloc_printf("%s%s", name, to);

	return renameat(folder, old, folder, new);
}

bool folder_has_recording(int folder, const char *name)
{
	AUTO_FREE char *file = alloc_printf("%s" WHOLE, name);

	return !faccessat(folder, file, R_OK, 0);
}

void folder_retire(int folder, const char *name)
{
	change_suffix(folder, name, WHOLE, WHOLE ".old");
}

int folder_begin_recording(int folder, const char *name)
{
	AUTO_FREE char *file = alloc_printf("%s" PARTIAL, name);

	change_suffix(folder, name, PARTIAL, PARTIAL ".old");
	return openat(folder, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

int folder_keep_recording(int folder, const char *name)
{
	folder_retire(folder, name);
	return change_suffix(folder, name, PARTIAL, WHOLE);
}
