#include "host/process.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/text.h"

#define COMM_MAX_LENGTH 15

/* The kernel escapes newlines in the name on the first line, so a key cannot be forged. */
static const char *status_field(const char *status, const char *key)
{
	const char *found = strstr(status, key);

	return found ? found + strlen(key) : "";
}

pid_t process_of_thread(const char *root, pid_t tid)
{
	AUTO_FREE char *status = file_text("%s/proc/%d/status", root, tid);

	if (!status)
		return 0;
	/* A first thread that has exited is a zombie while the others run on. */
	if (*status_field(status, "\nState:\t") == 'Z' &&
	    strtol(status_field(status, "\nThreads:\t"), NULL, 10) <= 1)
		return 0;
	return (pid_t)strtol(status_field(status, "\nTgid:\t"), NULL, 10);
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

void process_find_named(const char *root, const char *name, struct pid_list *found)
{
	AUTO_FREE char *path = alloc_printf("%s/proc", root);
	DIR *folder = opendir(path);
	uint64_t number;

	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		pid_t pid = text_to_u64(entry->d_name, &number) ? (pid_t)number : 0;

		if (pid && pid != getpid() && is_named(root, pid, name) &&
		    process_of_thread(root, pid))
			vec_push(found, pid);
	}
	closedir(folder);
}

bool process_each_code(const char *root, pid_t tid,
		       void (*visit)(void *context, const struct mapped_code *code), void *context)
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
		    !strchr(access, 'x'))
			continue;
		code.device = makedev(major, minor);
		code.path = line + path_at;
		visit(context, &code);
		any = true;
	}
	return any;
}
