#include "process/command.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/text.h"
#include "host/user.h"

static int check_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) || access(path, X_OK))
		return errno;
	return S_ISREG(status.st_mode) ? 0 : EACCES;
}

/* Foresees execvp's answer, so that a mistyped command does not push an earlier recording aside. */
static int check_program(const char *name)
{
	if (strchr(name, '/') || !*name)
		return check_executable(name);

	AUTO_FREE char *search = alloc_text(getenv("PATH") ?: "/bin:/usr/bin");
	char *rest = search;
	int code = ENOENT;

	for (const char *folder; code && (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = alloc_printf("%s/%s", *folder ? folder : ".", name);

		if (!access(path, F_OK))
			code = check_executable(path);
	}
	return code;
}

/* The child reports each step to the parent as an errno, and goes on only after a 0. */
static void report(int channel, int code)
{
	if (send(channel, &code, sizeof(code), MSG_NOSIGNAL) < 0 || code)
		_exit(COMMAND_NOT_STARTED);
}

static _Noreturn void run_child(int channel, char *const *argv, const struct passwd *user,
				const sigset_t *mask)
{
	char go;

	report(channel, user ? user_become(user) : 0);
	report(channel, check_program(argv[0]));
	if (read(channel, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], argv);
		report(channel, errno);
	}
	_exit(COMMAND_NOT_STARTED);
}

/* A successful exec closes the channel, which reads as 0 too. */
static int next_report(const struct command *command)
{
	int code = 0;

	return read(command->channel, &code, sizeof(code)) < 0 ? errno : code;
}

static int check_runs(struct command *command, struct error *err)
{
	int code = next_report(command);

	if (!code)
		return 0;
	command->status = code == ENOENT ? COMMAND_NOT_FOUND : COMMAND_CANNOT_RUN;
	if (code == ENOENT && !strchr(command->name, '/'))
		return fail(
			err, code,
			"cannot run '%s': command not found. sudo has its own PATH; give the program's path, such as ./%s",
			command->name, command->name);
	if (code == ENOENT && !access(command->name, F_OK))
		return fail(err, code,
			    "cannot run '%s': the interpreter that it names does not exist",
			    command->name);
	return fail(err, code, "cannot run '%s': %m", command->name);
}

int command_prepare(struct command *command, char *const *argv, const char *user, bool is_muted,
		    const sigset_t *mask, struct error *err)
{
	const struct passwd *account = user ? user_find(user) : NULL;
	int ends[2];

	*command =
		(struct command){ .channel = -1, .name = argv[0], .status = COMMAND_NOT_STARTED };
	if (user && !account)
		return fail(err, ENOENT, "there is no user '%s'; 'getent passwd' lists them", user);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail(err, errno, "cannot start '%s': %m", argv[0]);

	pid_t pid = fork();

	if (!pid) {
		close(ends[0]);
		for (int fd = STDIN_FILENO; is_muted && fd <= STDERR_FILENO; fd++)
			dup2(open("/dev/null", O_RDWR | O_CLOEXEC), fd);
		run_child(ends[1], argv, account, mask);
	}
	command->channel = ends[0];
	close(ends[1]);
	if (pid < 0)
		return fail(err, errno, "cannot start '%s': %m", argv[0]);
	command->pid = pid;
	signal(SIGCHLD, SIG_DFL); /* were it ignored, the status would be thrown away */

	int code = next_report(command);

	if (code)
		return fail(err, code, "cannot become user '%s': %m. Run ebprof with sudo", user);
	return check_runs(command, err);
}

int command_start(struct command *command, struct error *err)
{
	if (send(command->channel, "", 1, MSG_NOSIGNAL) < 0)
		return fail(err, errno, "cannot start '%s': %m", command->name);
	if (check_runs(command, err))
		return error_result(err);
	cleanup_fd(&command->channel);
	return 0;
}

bool command_has_ended(struct command *command)
{
	int status;

	if (command->pid && command->channel < 0 && waitpid(command->pid, &status, WNOHANG) > 0) {
		command->status = WIFEXITED(status) ? WEXITSTATUS(status)
						    : SIGNAL_STATUS_BASE + WTERMSIG(status);
		command->pid = 0;
	}
	return !command->pid || command->channel >= 0;
}

void command_release(struct command *command)
{
	if (command->channel < 0)
		return;
	cleanup_fd(&command->channel);
	if (command->pid)
		waitpid(command->pid, NULL, 0);
	command->pid = 0;
}
