#include "process/target.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "host/secrets.h"
#include "host/workloads.h"

#define MAX_COMMAND_BYTES 100

/* Returns 0 or an errno. */
static int add_process(struct target *target, pid_t tgid)
{
	vec_each (known, &target->tgids)
		if (*known == tgid)
			return 0;

	int pidfd = (int)syscall(SYS_pidfd_open, tgid, 0);

	/* Linux 5.3 added the call, and older containers forbid it. */
	if (pidfd < 0 && errno != ENOSYS && errno != EPERM)
		return errno;
	vec_push(&target->tgids, tgid);
	vec_push(&target->pidfds, pidfd);
	return 0;
}

static void describe_processes(struct target *target)
{
	pid_t first = target->tgids.items[0];
	size_t others = target->tgids.count - 1;
	AUTO_FREE char *name = file_text("/proc/%d/comm", first);

	target->scope = SCOPE_PROCESSES;
	target->description =
		others ? alloc_printf("%s (PID %d) and %zu more", name ?: "?", first, others)
		       : alloc_printf("%s (PID %d)", name ?: "?", first);
}

static int check_ownership(const struct target *target, struct error *err)
{
	vec_each (tgid, &target->tgids) {
		if (!process_is_private("", *tgid))
			continue;

		uid_t owner = process_identify("", *tgid).uid;

		if (!geteuid())
			return fail(
				err, EACCES,
				"cannot read the mappings of process %d, although this is root. Give the container CAP_SYS_PTRACE",
				*tgid);
		if (owner == geteuid())
			return fail(
				err, EACCES,
				"process %d has privileges, or has hidden itself from its own user. Run the same command with sudo",
				*tgid);
		return fail(
			err, EACCES,
			"process %d belongs to user %u, and this is user %u. Run the same command with sudo, or give ebprof CAP_SYS_PTRACE",
			*tgid, owner, geteuid());
	}
	return 0;
}

/* One that has exited since it was found is passed over. Returns 0 or an errno. */
static int add_processes(struct target *target, const struct pid_list *found)
{
	int code = 0;

	for (size_t i = 0; i < found->count && (!code || code == ESRCH); i++)
		code = add_process(target, found->items[i]);
	return code == ESRCH ? 0 : code;
}

static int complete_processes(struct target *target, bool has_tree, struct error *err)
{
	struct pid_list descendants = {};

	process_descendants("", &target->tgids, &descendants);

	int code = has_tree ? add_processes(target, &descendants) : 0;

	target->has_tree = has_tree;
	target->left_out = has_tree ? 0 : descendants.count;
	vec_free(&descendants);
	if (code)
		return fail(err, code, "cannot watch the target's descendants: %m");
	describe_processes(target);
	return check_ownership(target, err);
}

int target_of_pids(struct target *target, const struct pid_list *pids, bool has_tree,
		   struct error *err)
{
	for (size_t i = 0; i < pids->count; i++) {
		pid_t pid = pids->items[i], tgid = process_of_thread("", pid);
		int code = tgid ? add_process(target, tgid) : ESRCH;

		if (code == ESRCH)
			return fail(
				err, code,
				"there is no running process with PID %d; 'pgrep -a NAME' finds one, or use --comm NAME",
				pid);
		if (code)
			return fail(err, code, "cannot watch process %d: %m", pid);
	}
	if (!target->tgids.count)
		return fail(err, EINVAL, "no process was named");
	return complete_processes(target, has_tree, err);
}

int target_of_name(struct target *target, const char *name, bool has_tree, struct error *err)
{
	struct pid_list found = {};

	process_find_named("", name, &found);

	int code = add_processes(target, &found);

	vec_free(&found);
	if (code)
		return fail(err, code, "cannot watch the processes named '%s': %m", name);
	if (!target->tgids.count)
		return fail(err, ESRCH,
			    "no running process is named '%s'; 'ps -e -o pid,comm' lists the names",
			    name);
	return complete_processes(target, has_tree, err);
}

/* The arguments are part of the name, since the first word may be taskset, env or python3. */
int target_of_command(struct target *target, pid_t pid, char *const *argv, struct error *err)
{
	AUTO_FREE char *line = arguments_masked(argv);
	size_t folder_length = (size_t)(path_name(argv[0]) - argv[0]);
	int code = add_process(target, pid);

	target->scope = SCOPE_COMMAND;
	target->description =
		text_abridged(line + (strncmp(line, argv[0], folder_length) ? 0 : folder_length),
			      MAX_COMMAND_BYTES);
	return code ? fail(err, code, "cannot watch '%s': %m", argv[0]) : 0;
}

static int complete_cgroup(struct target *target, const char *kind, const char *name)
{
	target->scope = SCOPE_CGROUP;
	target->description = alloc_printf("%s %s", kind, name);
	target->was_populated = cgroup_is_populated(target->cgroup.folder);
	return 0;
}

int target_of_cgroup(struct target *target, const char *path, struct error *err)
{
	return cgroup_find("", path, &target->cgroup, err)
		       ?: complete_cgroup(target, "cgroup", target->cgroup.folder);
}

int target_of_workload(struct target *target, enum workload_label label, const char *name,
		       struct error *err)
{
	return workload_find("", label, name, &target->cgroup, err)
		       ?: complete_cgroup(target, workload_label_names[label], name);
}

void target_of_machine(struct target *target)
{
	target->scope = SCOPE_MACHINE;
	target->description = alloc_text("every process");
}

bool target_is_gone(struct target *target)
{
	struct stat status;

	if (target->scope == SCOPE_MACHINE)
		return false;
	/* A service that restarts has a new cgroup of the same name. */
	if (target->scope == SCOPE_CGROUP)
		return stat(target->cgroup.folder, &status) || status.st_ino != target->cgroup.id;
	/* One live process is enough, so only the last needs watching. */
	while (target->pidfds.count) {
		struct pollfd exit = { .fd = *vec_last(&target->pidfds), .events = POLLIN };

		if (exit.fd < 0
			    ? process_of_thread("", target->tgids.items[target->pidfds.count - 1])
			    : poll(&exit, 1, 0) <= 0)
			return false;
		cleanup_fd(&exit.fd);
		target->pidfds.count--;
	}
	return true;
}

bool target_lacks_namesake(const struct target *target, const char *name)
{
	struct pid_list named = {}, own = {};
	CLEANUP(map_free) struct map is_own = {};
	bool lacks = false;

	process_find_named("", name, &named);
	process_descendants("", &target->tgids, &own);
	vec_each (tgid, &target->tgids)
		vec_push(&own, *tgid);
	vec_each (tgid, &own)
		map_set(&is_own, (uint64_t)*tgid, true);
	vec_each (tgid, &named)
		lacks |= !map_get(&is_own, (uint64_t)*tgid) && process_of_thread("", *tgid);
	vec_free(&named);
	vec_free(&own);
	return lacks;
}

bool target_has_emptied(struct target *target)
{
	if (target->scope != SCOPE_CGROUP)
		return false;

	bool populated = cgroup_is_populated(target->cgroup.folder);

	target->was_populated |= populated;
	return target->was_populated && !populated;
}

void target_release(struct target *target)
{
	vec_each (pidfd, &target->pidfds)
		cleanup_fd(pidfd);
	vec_free(&target->pidfds);
	vec_free(&target->tgids);
	free(target->cgroup.folder);
	free(target->description);
}
