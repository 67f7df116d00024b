/* Users. The static build cannot load the name service, so it knows only those of /etc/passwd. */
#pragma once

#include <pwd.h>

/* By name or number. NULL if there is none. */
const struct passwd *user_find(const char *name);

/* Takes on the user's IDs, groups and variables. Returns 0 or an errno. */
int user_become(const struct passwd *user);
