#include "support/cgroup.h"

#include "base/file.h"

static const char *own_cgroup(const char *controller)
{
	char *rest = keep(file_text("/proc/self/cgroup"));
	const char *unified = access("/sys/fs/cgroup/unified", F_OK) ? "" : "/unified",
		   *found = NULL;

	for (char *line; (line = next_line(&rest));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (text_list_has(controllers, controller))
			return fmt("/sys/fs/cgroup/%s%s", controller, line);
		if (!*controllers)
			found = fmt("/sys/fs/cgroup%s%s", unified, line);
	}
	cr_assert(found, "no cgroup hierarchy is mounted");
	return found;
}

const char *make_cgroup(const char *controller)
{
	static int count;
	const char *folder = fmt("%s/ebprof-test-%d-%d", own_cgroup(controller), getpid(), count++);

	must(fmt("mkdir %s", folder));
	defer(fmt("for i in $(seq 100); do rmdir %s && break; sleep 0.1; done", folder));
	return folder;
}

bool is_cgroup_v2(const char *folder)
{
	return !access(fmt("%s/cgroup.controllers", folder), F_OK);
}

const char *in_cgroup(const char *folder, const char *command)
{
	return fmt("sh -c 'echo $$ >%s/cgroup.procs && exec \"$@\"' sh %s", folder, command);
}
