#include "host/process.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/map.h"
#include "base/text.h"
#include "host/secrets.h"

#define COMM_MAX_LENGTH    15
#define MAX_ARGUMENT_BYTES 16384

/* The kernel escapes newlines in the name on the first line, so a key cannot be forged. */
static const char *status_field(const char *status, const char *key)
{
	const char *found = strstr(status, key);

	return found ? found + strlen(key) : "";
}

/* A first thread that has exited is a zombie while the others run on. */
static bool is_alive(const char *status)
{
	return *status_field(status, "\nState:\t") != 'Z' ||
	       strtol(status_field(status, "\nThreads:\t"), NULL, 10) > 1;
}

pid_t process_of_thread(const char *root, pid_t tid)
{
	AUTO_FREE char *status = file_text("%s/proc/%d/status", root, tid);

	return status && is_alive(status)
		       ? (pid_t)strtol(status_field(status, "\nTgid:\t"), NULL, 10)
		       : 0;
}

static bool is_named(const char *root, pid_t pid, const char *name)
{
	AUTO_FREE char *comm = file_text("%s/proc/%d/comm", root, pid);

	if (!comm || strncmp(comm, name, COMM_MAX_LENGTH) != 0)
		return false;
	if (strlen(name) <= COMM_MAX_LENGTH)
		return true;

	/* The kernel cut the name short. If the first argument is its longer form, that decides. */
	AUTO_FREE char *argument = file_text("%s/proc/%d/cmdline", root, pid);

	return !argument || !text_starts(path_name(argument), comm) ||
	       text_equal(path_name(argument), name);
}

/* Adds the names in a folder of /proc that are IDs. */
static void list_ids(const char *path, struct pid_list *ids)
{
	DIR *folder = opendir(path);
	uint64_t number;

	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (text_to_u64(entry->d_name, &number))
			vec_push(ids, (pid_t)number);
	closedir(folder);
}

void process_find_named(const char *root, const char *name, struct pid_list *found)
{
	AUTO_FREE char *path = alloc_printf("%s/proc", root);
	struct pid_list all = {};

	list_ids(path, &all);
	vec_each (pid, &all)
		if (*pid != getpid() && (!name || is_named(root, *pid, name)) &&
		    process_of_thread(root, *pid))
			vec_push(found, *pid);
	vec_free(&all);
}

struct child {
	pid_t parent, pid;
};

void process_descendants(const char *root, const struct pid_list *ancestors, struct pid_list *found)
{
	AUTO_FREE char *path = alloc_printf("%s/proc", root);
	CLEANUP(map_free) struct map family = {};
	struct pid_list all = {};
	VEC(struct child) children = {};

	list_ids(path, &all);
	vec_each (pid, &all) {
		AUTO_FREE char *status = file_text("%s/proc/%d/status", root, *pid);

		if (status && is_alive(status) && *pid != getpid())
			vec_push(&children,
				 { (pid_t)strtol(status_field(status, "\nPPid:\t"), NULL, 10),
				   *pid });
	}
	vec_each (pid, ancestors)
		map_set(&family, (uint64_t)*pid, true);
	/* A child's ID is mostly higher than its parent's, so there are few passes. */
	for (size_t known = 0; known < family.count;) {
		known = family.count;
		vec_each (child, &children) {
			if (!map_get(&family, (uint64_t)child->parent) ||
			    map_get(&family, (uint64_t)child->pid))
				continue;
			map_set(&family, (uint64_t)child->pid, true);
			vec_push(found, child->pid);
		}
	}
	vec_free(&children);
	vec_free(&all);
}

void process_threads(const char *root, pid_t pid, struct pid_list *found)
{
	AUTO_FREE char *path = alloc_printf("%s/proc/%d/task", root, pid);

	list_ids(path, found);
}

char *process_arguments(const char *root, pid_t pid)
{
	AUTO_FREE char *path = alloc_printf("%s/proc/%d/cmdline", root, pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[MAX_ARGUMENT_BYTES + 1] = "";
	ssize_t size = fd < 0 ? 0 : read(fd, text, MAX_ARGUMENT_BYTES);
	VEC(char *) argv = {};

	if (size <= 0)
		return NULL;
	/*
	 * A process that has rewritten its title may leave its environment after an empty argument.
	 */
	for (char *at = text; at < text + size && *at; at += strlen(at) + 1)
		vec_push(&argv, at);
	vec_push(&argv, NULL);

	char *masked = arguments_masked(argv.items);

	vec_free(&argv);
	return masked;
}

bool process_is_private(const char *root, pid_t pid)
{
	AUTO_FREE char *path = alloc_printf("%s/proc/%d/maps", root, pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 && errno == EACCES;
}

static bool each_mapping(const char *root, pid_t tid, bool only_code, mapping_visitor *visit,
			 void *context)
{
	AUTO_FREE char *maps = file_text("%s/proc/%d/maps", root, tid);
	char *rest = maps;
	bool any = false;

	for (char *line; (line = next_line(&rest));) {
		struct mapped_code code = {};
		unsigned major, minor;
		char access[5];
		int path_at = 0;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &code.start, &code.end, access, &code.offset, &major, &minor,
			   &code.inode, &path_at) != 7 ||
		    (only_code && !strchr(access, 'x')))
			continue;
		code.device = makedev(major, minor);
		code.path = line + path_at;
		code.is_data = !strchr(access, 'x');
		visit(context, &code);
		any = true;
	}
	return any;
}

bool process_each_code(const char *root, pid_t tid, mapping_visitor *visit, void *context)
{
	return each_mapping(root, tid, true, visit, context);
}

bool process_each_mapping(const char *root, pid_t tid, mapping_visitor *visit, void *context)
{
	return each_mapping(root, tid, false, visit, context);
}

bool process_read(pid_t tid, uint64_t address, void *out, size_t size)
{
	return process_vm_readv(tid, &(struct iovec){ out, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0) == (ssize_t)size;
}

static time_t start_unix_s(const char *root, pid_t pid)
{
	enum {
		START_FIELD = 22,
		NAME_FIELD = 2
	};
	AUTO_FREE char *stat = file_text("%s/proc/%d/stat", root, pid);
	const char *at = stat ? strrchr(stat, ')') : NULL;

	for (int field = NAME_FIELD; at && field < START_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;

	time_t boot_s = (time_t)((clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_S);

	return boot_s + strtol(at, NULL, 10) / sysconf(_SC_CLK_TCK) - 1;
}

/* The field has an ID for each namespace, the innermost last. */
static pid_t innermost_id(const char *status, const char *field)
{
	pid_t id = 0;

	for (char *at = (char *)status_field(status, field); *at == '\t';)
		id = (pid_t)strtol(at + 1, &at, 10);
	return id;
}

struct process_identity process_identify(const char *root, pid_t pid)
{
	AUTO_FREE char *status = file_text("%s/proc/%d/status", root, pid);
	struct process_identity identity = { .inner_pid = pid };
	unsigned effective_uid = 0;

	if (!status)
		return identity;
	identity.inner_pid = innermost_id(status, "\nNStgid:") ?: pid;
	sscanf(status_field(status, "\nUid:"), "%*u %u", &effective_uid);
	identity.uid = effective_uid;
	identity.start_unix_s = start_unix_s(root, pid);
	return identity;
}

pid_t process_inner_tid(const char *root, pid_t tid, const char *name)
{
	AUTO_FREE char *status = file_text("%s/proc/%d/status", root, tid);
	AUTO_FREE char *comm = file_text("%s/proc/%d/comm", root, tid);

	return status && comm && text_equal(comm, name) ? innermost_id(status, "\nNSpid:") : 0;
}

static bool has_inner_tid(const char *root, pid_t pid, pid_t tid, pid_t inner_tid)
{
	AUTO_FREE char *status = file_text("%s/proc/%d/task/%d/status", root, pid, tid);

	return status && innermost_id(status, "\nNSpid:") == inner_tid;
}

pid_t process_outer_tid(const char *root, pid_t pid, pid_t inner_tid)
{
	struct pid_list threads = {};
	pid_t found = 0;

	if (has_inner_tid(root, pid, inner_tid, inner_tid))
		return inner_tid;
	process_threads(root, pid, &threads);
	vec_each (tid, &threads)
		if (!found && has_inner_tid(root, pid, *tid, inner_tid))
			found = *tid;
	vec_free(&threads);
	return found;
}

int process_open(const char *root, pid_t pid, const char *path, enum process_opening kind)
{
	AUTO_FREE char *top_path = alloc_printf("%s/proc/%d/root", root, pid);
	AUTO_CLOSE int top = open(top_path, O_PATH | O_CLOEXEC);
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | (kind == PROCESS_NO_LINKS ? O_NOFOLLOW : 0),
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	AUTO_CLOSE int handle =
		top < 0 ? -1 : (int)syscall(SYS_openat2, top, path, &how, sizeof(how));
	struct stat status;

	if (handle < 0 || fstat(handle, &status))
		return -1;
	errno = EINVAL;
	return S_ISREG(status.st_mode) ? reopen_for_reading(handle) : -1;
}

void process_mount_own_proc(void)
{
	AUTO_FREE char *status = file_text("/proc/self/status");
	const char *ids = status ? status_field(status, "\nNStgid:\t") : "";

	if (status && ids[strcspn(ids, "\t\n")] != '\t')
		return;
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) ||
	    mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
		log_warning(
			"/proc is not that of this PID namespace, and another cannot be mounted: %m");
}
