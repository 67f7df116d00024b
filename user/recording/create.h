/* Creating the file of a recording, as root, in a folder that others may control. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct file_owner {
	uid_t uid;
	gid_t gid;
};

/*
 * Returns a descriptor for a new file of mode 0600, locked against other recorders until it is
 * closed. An earlier file becomes PATH.old. The path must not be a symbolic link, and a link on
 * the way to it must belong to root or to the owner.
 */
int recording_create(const char *path, struct file_owner owner, struct error *err);
