/* Which gem, Python package, npm package, Java package, Go module or crate a function belongs to.
 */
#pragma once

#include "profile/profile.h"

struct packages;

struct packages *packages_new(void);

/*
 * Native code of no package is named by its file, and a script of none by its folder. The name
 * lasts until packages_free. The function's texts must last as long, since they are remembered by
 * address.
 */
const char *package_of(struct packages *packages, const struct function *function);

void packages_free(struct packages *packages);
DEFINE_CLEANUP(packages)
