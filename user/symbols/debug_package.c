#include "symbols/debug_package.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/spawn.h"
#include "base/text.h"
#include "symbols/debug_file.h"

/* dpkg-query -S would parse the lists of all packages, and take longer than the report itself. */
static char *lists_with(const char *path)
{
	return program_output((char *[]){ "grep", "-rlFx", "--include=*.list", "-e", (char *)path,
					  "/var/lib/dpkg/info", NULL });
}

static char *debian_package(const char *path)
{
	/* A package may have put in /lib what is now in /usr/lib. */
	const char *unmerged = text_starts(path, "/usr/") ? path + strlen("/usr") : path;
	AUTO_FREE char *lists = lists_with(path) ?: lists_with(unmerged);
	char *rest = lists, *list = next_line(&rest);

	/* Two have it if one diverts the other's. */
	if (!list || strchr(path, '\n') || next_line(&rest))
		return NULL;

	char *owner = (char *)path_name(list);

	owner[MIN(strcspn(owner, ":"), strlen(owner) - strlen(".list"))] = 0;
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
