/* Modules go once nothing maps them, unless they are needed again and again. */
#include <sys/stat.h>

#include "process/modules.h"
#include "support/shell.h"

SCRATCH_SUITE(modules);

static int loads, unloads;

static void on_load(void *unused, struct module *module, const char *flaw)
{
	(void)unused;
	cr_assert(module->binary && !flaw);
	loads++;
}

static void on_unload(void *unused, struct module *module)
{
	(void)unused, (void)module;
	unloads++;
}

static struct module *find(struct modules *modules, int number)
{
	const char *path = fmt("%s/copy%d", (char *)keep(getcwd(NULL, 0)), number);
	struct stat status;

	cr_assert_eq(stat(path, &status), 0);
	return modules_find(modules, &(struct space){ .tgid = getpid() }, getpid(),
			    &(struct mapped_code){ .device = status.st_dev,
						   .inode = status.st_ino,
						   .path = path });
}

Test(modules, only_those_in_use_or_in_demand_are_kept)
{
	struct modules *modules = modules_new((struct module_observer){ on_load, on_unload, NULL },
					      (struct binary_inspector){});

	must("for i in $(seq 0 40); do cp \"$(which shares)\" copy$i && truncate -s 1M copy$i || exit; done");

	struct module *held = module_hold(find(modules, 0));

	for (int i = 2; i <= 40; i++) {
		find(modules, i % 5 ? i : 1);
		modules_sweep(modules);
	}
	/* The one that recurs may have been read twice. */
	assert_between(loads, 33, 34);
	assert_between(loads - unloads, 2, 4);
	cr_assert_eq(find(modules, 0), held);
	module_drop(held);
	modules_free(modules);
	cr_assert_eq(loads, unloads);
}
