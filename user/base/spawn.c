#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"

int program_start(pid_t *pid, char *const *argv, const int streams[3], short flags)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK));
	posix_spawn_file_actions_init(&files);
	for (int fd = 0; fd < 3; fd++) {
		if (streams[fd] >= 0)
			posix_spawn_file_actions_adddup2(&files, streams[fd], fd);
		else
			posix_spawn_file_actions_addopen(&files, fd, "/dev/null",
							 fd == STDIN_FILENO ? O_RDONLY : O_WRONLY,
							 0);
	}

	int code = posix_spawnp(pid, argv[0], &files, &attributes, argv, environ);

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return code;
}

char *program_output(char *const *argv)
{
	int ends[2], status;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return NULL;

	int code = program_start(&pid, argv, (int[]){ -1, ends[1], -1 }, 0);

	close(ends[1]);

	AUTO_FREE char *text = fd_text(ends[0]);

	close(ends[0]);
	if (!code && (waitpid(pid, &status, 0) != pid || status))
		code = ECHILD;
	errno = code;
	return code ? NULL : TAKE(text);
}
