#include "symbols/debug_package.h"

#include <fnmatch.h>

#include "base/spawn.h"
#include "base/text.h"
#include "symbols/debug_file.h"

static char *debian_package(const char *path)
{
	/* A package may have put in /lib what is now in /usr/lib. */
	const char *unmerged = text_starts(path, "/usr/") ? path + strlen("/usr") : path;
	AUTO_FREE char *owner =
		program_output((char *[]){ "dpkg-query", "-S", (char *)path, NULL })
			?: program_output((char *[]){ "dpkg-query", "-S", (char *)unmerged, NULL });

	if (!owner || text_starts(owner, "diversion"))
		return NULL;
	owner[strcspn(owner, ":,")] = 0;
	/* These keep the older kind of name. */
	if (!fnmatch("?(lib)python3.[0-9]*", owner, FNM_EXTMATCH))
		return alloc_printf("%.*s-dbg", (int)strcspn(owner, "-"), owner);
	return alloc_printf(text_equal(owner, "libc6") ? "%s-dbg" : "%s-dbgsym", owner);
}

char *debug_package_of(const char *path, const char *build_id)
{
	AUTO_CLOSE int fd = *path == '/' ? open_built(path, build_id) : -1;

	return fd < 0 ? NULL
		      : debian_package(path) ?: program_output((char *[]){ "rpm", "-qf", "--qf", "%{NAME}-debuginfo", (char *)path, NULL });
}
