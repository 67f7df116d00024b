#include "fleet/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>

#define OWN_PATH "/proc/self/exe"

static int open_program(void)
{
	static const char *const places[] = { "ebprof-static", "../lib/ebprof/ebprof-static" };
	char own[PATH_MAX] = "/";
	int fd = -1;

	if (!getauxval(AT_BASE)) /* it needed no loader */
		return open(OWN_PATH, O_RDONLY | O_CLOEXEC);
	if (readlink(OWN_PATH, own, sizeof(own) - 1) < 0)
		return -1;
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path =
			alloc_printf("%.*s/%s", (int)(strrchr(own, '/') - own), own, places[i]);

		fd = open(path, O_RDONLY | O_CLOEXEC);
	}
	return fd;
}

int program_read(struct buffer *program, struct error *err)
{
	AUTO_CLOSE int fd = open_program();
	char bytes[65536];
	ssize_t got = -1;

	while (fd >= 0 && (got = read(fd, bytes, sizeof(bytes))) > 0)
		buffer_put(program, bytes, (size_t)got);
	if (!got)
		return 0;
	vec_free(program);
	return fail(
		err, errno,
		"it needs a copy of ebprof, and ebprof-static is not beside this one (%m); run 'make static'");
}
