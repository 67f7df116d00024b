/*
 * ebprof agent: what `ebprof fleet` runs on each node. A child records into a pipe, and this
 * process passes messages between it and the controller. Nothing is written to the node's disks.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/record.h"
#include "fleet/messages.h"
#include "profile/periods/join.h"

struct agent {
	struct inbox inbox;
	pid_t recorder;
	int recording, cues;
	enum word next_pause;
};

/*
 * If the controller has gone, SIGPIPE or the alarm ends this process, and that ends the recorder.
 */
static void tell(enum word word, const void *bytes, size_t size)
{
	struct buffer out = {};

	message_put(&out, word, bytes, size);
	write_all(STDOUT_FILENO, out.items, out.count);
	vec_free(&out);
}

static void hear(struct agent *agent)
{
	if (inbox_fill(&agent->inbox, STDIN_FILENO) <= 0)
		exit(EXIT_FAILURE);
	alarm(SILENCE_S);
}

/* The program goes before it does anything, so that nothing is left however it ends. */
static void remove_own_copy(void)
{
	AUTO_FREE char *path = realpath("/proc/self/exe", NULL);

	if (path && !fnmatch("*/ebprof.[!/]??????[!/]/ebprof", path, 0) && !unlink(path))
		rmdir(dirname(path));
}

/* Sends what a flight recorder has kept, in place of a new recording. */
static int fetch(const char *node, const char *path, struct pacing pacing)
{
	struct error err;
	char cue;

	if (send(pacing.cues, "", 1, MSG_NOSIGNAL) != 1 || read(pacing.cues, &cue, 1) != 1)
		return EXIT_FAILURE;
	return periods_join_path(path, node, pacing.output, &err) ? say_error(&err) : EXIT_SUCCESS;
}

static _Noreturn void record_as_told(const struct message *message, struct pacing pacing)
{
	AUTO_FREE char *text =
		memcpy(alloc_zeroed(message->size + 1, 1), message->bytes, message->size);
	VEC(char *) argv = {};
	struct record_arguments args;

	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	vec_push(&argv, "ebprof record");
	for (char *at = text; at < text + message->size; at += strlen(at) + 1)
		vec_push(&argv, at);
	vec_push(&argv, NULL);
	if (argv.count == 4 && text_starts(argv.items[2], FETCH_FLAG))
		exit(fetch(argv.items[1] + strcspn(argv.items[1], "=") + 1,
			   argv.items[2] + strlen(FETCH_FLAG), pacing));
	record_parse((int)argv.count - 1, argv.items, &args);
	exit(record_run(&args, &pacing, NULL));
}

static int start_recorder(struct agent *agent, struct error *err)
{
	struct message message = { .word = WORD_PING };
	int recording[2], cues[2];

	while (!inbox_next(&agent->inbox, &message) || message.word != WORD_ARGUMENTS)
		hear(agent);
	if (pipe2(recording, O_CLOEXEC) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, cues) ||
	    (agent->recorder = fork()) < 0)
		return fail(err, errno, "cannot start the recorder: %m");
	close(recording[!!agent->recorder]);
	close(cues[!!agent->recorder]);
	if (!agent->recorder)
		record_as_told(&message, (struct pacing){ recording[1], cues[1] });
	agent->recording = recording[0];
	agent->cues = cues[0];
	return 0;
}

static void obey(struct agent *agent)
{
	for (struct message message; inbox_next(&agent->inbox, &message);) {
		if (message.word == WORD_GO)
			send(agent->cues, "", 1, MSG_NOSIGNAL);
		else if (message.word == WORD_STOP)
			kill(agent->recorder, SIGTERM);
	}
}

static void pass_on(struct agent *agent, int *fd)
{
	static char bytes[MAX_MESSAGE_BYTES];
	ssize_t got = read(*fd, bytes, sizeof(bytes));

	if (got <= 0) {
		cleanup_fd(fd);
	} else if (fd == &agent->recording) {
		tell(WORD_DATA, bytes, (size_t)got);
	} else {
		tell(agent->next_pause, NULL, 0);
		agent->next_pause = WORD_RECORDED;
	}
}

static void relay(struct agent *agent)
{
	while (agent->recording >= 0) {
		struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 },
					{ agent->recording, POLLIN, 0 },
					{ agent->cues, POLLIN, 0 } };

		obey(agent);
		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[0].revents)
			hear(agent);
		if (fds[1].revents)
			pass_on(agent, &agent->recording);
		if (fds[2].revents)
			pass_on(agent, &agent->cues);
	}
}

int agent_main(int argc, char **argv)
{
	struct agent agent = { .next_pause = WORD_READY };
	struct error err = {};
	int status = 0;

	if (argc == 2 && text_equal(argv[1], "--version")) {
		puts(AGENT_VERSION);
		return EXIT_SUCCESS;
	}
	if (isatty(STDIN_FILENO) || argc > 2 ||
	    (argc == 2 && !text_equal(argv[1], "--temporary"))) {
		say("this is what 'ebprof fleet' runs on each node; see 'ebprof fleet --help'");
		return EXIT_USAGE;
	}
	if (argc == 2)
		remove_own_copy();
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	alarm(SILENCE_S);
	tell(WORD_HELLO, NULL, 0);
	if (start_recorder(&agent, &err))
		return say_error(&err);
	relay(&agent);
	waitpid(agent.recorder, &status, 0);
	inbox_release(&agent.inbox);
	if (WIFSIGNALED(status))
		say("error: its recorder was killed (%s)", strsignal(WTERMSIG(status)));
	if (!status)
		tell(WORD_DONE, NULL, 0);
	return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
