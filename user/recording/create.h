/* Creating a recording or a log, as root, in a folder that others may control. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct file_owner {
	uid_t uid;
	gid_t gid;
};

/*
 * A file that is not yet kept. Fill in the first part, zero the rest, and end with
 * creation_release.
 */
struct creation {
	const char *path;
	const char *flag; /* with which the user names another place */
	struct file_owner owner;
	bool makes_folders;

	bool has_begun;
	int folder;
	int earlier; /* the file that has the path until the commit, or -1 */
	char *draft; /* the new file's name until then */
};

/*
 * Returns a descriptor for a new file of mode 0600, locked against other recorders until it is
 * closed. The path must not be a symbolic link, and a link on the way to it must belong to root or
 * to the owner.
 */
int creation_begin(struct creation *creation, struct error *err);

/* Opens a folder with the same care for links. The creation need not have begun. */
int creation_open_folder(const struct creation *creation, const char *path, struct error *err);

/* Keeps the new file. An earlier one becomes PATH.old. */
int creation_commit(struct creation *creation, struct error *err);

/* Without a commit, removes the new file and leaves the earlier ones as they were. */
void creation_release(struct creation *creation);
