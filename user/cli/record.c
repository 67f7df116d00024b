/* ebprof record */
#include "cli/record.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/command.h"
#include "cli/cli.h"
#include "recording/create.h"
#include "render/remarks.h"

#define PROGRESS_NS   (250 * NS_PER_MS)
#define PAUSE_STEP_MS 50

struct run {
	const struct record_arguments *args;
	const struct pacing *pacing;
	sigset_t original_mask;
	int signals; /* a signalfd */
	bool interrupted;
	struct command command;
	struct target target;
	struct recorder *recorder;
	struct writer *writer;
};

/*
 * Returns a signal that asks us to end, or 0. One sent to ebprof alone goes on to the command, as
 * it would have without ebprof in between; one from the terminal has reached the command already.
 */
static int next_signal(struct run *run)
{
	struct signalfd_siginfo info;

	while (read(run->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		if (info.ssi_code != SI_KERNEL && !command_has_ended(&run->command))
			kill(run->command.pid, (int)info.ssi_signo);
		return (int)info.ssi_signo;
	}
	return 0;
}

static int find_target(struct run *run, struct error *err)
{
	const struct record_arguments *args = run->args;

	if (args->pids.count)
		return target_of_pids(&run->target, &args->pids, err);
	if (args->comm)
		return target_of_name(&run->target, args->comm, err);
	if (args->cgroup)
		return target_of_cgroup(&run->target, args->cgroup, err);
	if (args->command)
		return target_of_command(&run->target, run->command.pid, args->command[0], err);
	target_of_machine(&run->target);
	return 0;
}

static struct file_owner invoking_user(void)
{
	uint64_t uid, gid;

	if (!geteuid() && text_to_u64(getenv("SUDO_UID") ?: "", &uid))
		return (struct file_owner){ (uid_t)uid, text_to_u64(getenv("SUDO_GID") ?: "", &gid)
								? (gid_t)gid
								: (gid_t)-1 };
	return (struct file_owner){ geteuid(), getegid() };
}

/* Waits until the time has passed or the next step is cued. Returns false if asked to end instead.
 */
static bool pause_for(struct run *run, uint64_t time_ns)
{
	struct pollfd sources[] = { { run->signals, POLLIN, 0 },
				    { run->pacing ? run->pacing->cues : -1, POLLIN, 0 } };
	uint64_t end_ns = run->pacing ? UINT64_MAX : monotonic_ns() + time_ns;
	char cue;

	if (run->pacing)
		send(run->pacing->cues, "", 1, MSG_NOSIGNAL);
	while (monotonic_ns() < end_ns) {
		recorder_idle(run->recorder);
		poll(sources, ARRAY_SIZE(sources), PAUSE_STEP_MS);
		if (next_signal(run))
			return false;
		if (sources[1].revents)
			return read(sources[1].fd, &cue, 1) == 1;
	}
	return true;
}

static int open_output(struct run *run, struct creation *creation, struct error *err)
{
	int fd = run->pacing ? run->pacing->output
			     : recording_create(creation, run->args->output, invoking_user(), err);

	run->writer =
		fd >= 0 ? writer_new(fd, run->pacing ? "the connection" : run->args->output, err)
			: NULL;
	return run->writer ? 0 : error_result(err);
}

static int start(struct run *run, struct error *err)
{
	const struct record_arguments *args = run->args;
	CLEANUP(creation_release) struct creation creation = {};

	run->signals = signals_take(&run->original_mask, err);
	if (run->signals < 0 ||
	    (args->command &&
	     command_prepare(&run->command, args->command, args->user, &run->original_mask, err)))
		return error_result(err);
	allow_more_files();
	process_mount_own_proc();
	if (find_target(run, err))
		return error_result(err);
	run->recorder = recorder_open(&run->target, &args->recorder, err);
	if (!run->recorder || open_output(run, &creation, err) ||
	    recorder_prepare(run->recorder, run->writer, err))
		return error_result(err);
	if (!pause_for(run, 0))
		return fail(err, EINTR, "it was told to stop before it had begun");
	recorder_start(run->recorder);
	if ((args->command && command_start(&run->command, err)) ||
	    (!run->pacing && recording_commit(&creation, err)))
		return error_result(err);
	if (!args->command && !run->pacing)
		say("recording %s at %u Hz; Ctrl-C ends it", run->target.description,
		    args->recorder.rate_hz);
	return 0;
}

static uint64_t truncated_count(const struct recorder_status *status)
{
	return status->progress.samples_kept - status->cuts[CUT_NONE];
}

/* Returns why the recording ended. */
static const char *keep_recording(struct run *run)
{
	/* A line that redraws itself would spoil the output of a command on the same terminal. */
	uint64_t next_progress_ns = run->args->command && isatty(STDOUT_FILENO) ? UINT64_MAX : 0;
	const char *reason;

	while (!(reason = recorder_step(run->recorder, run->signals))) {
		struct recorder_status status = recorder_status(run->recorder);
		int signal_number = next_signal(run);

		if (signal_number) {
			run->interrupted = true;
			return strsignal(signal_number);
		}
		if (status.elapsed_ns < next_progress_ns)
			continue;
		next_progress_ns = status.elapsed_ns + PROGRESS_NS;
		show_progress("%.1f s: %" PRIu64 " samples kept, %" PRIu64 " lost, %" PRIu64
			      " truncated ",
			      seconds(status.elapsed_ns), status.progress.samples_kept,
			      status.progress.samples_lost, truncated_count(&status));
	}
	return reason;
}

static void say_next_command(const char *path)
{
	AUTO_FREE char *unambiguous = alloc_printf("%s%s", *path == '-' ? "./" : "", path);
	AUTO_FREE char *quoted = shell_quoted(unambiguous);

	if (text_equal(path, DEFAULT_RECORDING))
		say("next: ebprof report");
	else
		say("next: ebprof report %s", quoted);
}

/* Returns false if it was asked to end before its turn came. */
static bool probe(struct run *run)
{
	show_progress("probing the machine ");
	recorder_unload(run->recorder);
	if (!pause_for(run, run->args->probe_delay_ns))
		return false;
	recorder_probe(run->recorder);
	return true;
}

static int finish(struct run *run, const char *reason, struct error *err)
{
	CLEANUP(remarks_release) struct remarks remarks = {};
	bool is_cut_short = run->pacing && !text_equal(reason, END_OF_TIME);

	recorder_stop(run->recorder);
	if (run->args->probes && !is_cut_short && !probe(run) && run->pacing) {
		is_cut_short = true;
		reason = "it was told to stop";
	}
	recorder_finish(run->recorder, reason);
	if (writer_finish(run->writer, err))
		return error_result(err);

	struct recorder_status status = recorder_status(run->recorder);

	if (is_cut_short)
		return fail(err, EINTR, "the recording ended after %.1f s: %s",
			    seconds(status.elapsed_ns), reason);
	if (run->pacing)
		return 0;
	say("%" PRIu64 " samples kept, %" PRIu64 " lost, %" PRIu64
	    " truncated in %.2f s; wrote %s (%.1f KiB)",
	    status.progress.samples_kept, status.progress.samples_lost, truncated_count(&status),
	    seconds(status.elapsed_ns), run->args->output,
	    (double)writer_size_bytes(run->writer) / 1024);
	remark_on_losses(&remarks, &status.progress, status.cuts);
	vec_each (remark, &remarks)
		say("%s", *remark);
	say_next_command(run->args->output);
	return 0;
}

/* The command's status is ours, so wait for it. A second request to end gives up the wait. */
static int await_command(struct run *run)
{
	if (!run->interrupted && !command_has_ended(&run->command))
		say("waiting for %s to end", run->target.description);
	while (!command_has_ended(&run->command)) {
		poll(&(struct pollfd){ run->signals, POLLIN, 0 }, 1, -1);

		int signal_number = next_signal(run);

		if (signal_number && run->interrupted && !command_has_ended(&run->command))
			return SIGNAL_STATUS_BASE + signal_number;
		run->interrupted |= signal_number != 0;
	}
	return run->command.status;
}

int record_run(const struct record_arguments *args, const struct pacing *pacing)
{
	struct run run = { args, pacing, .signals = -1,
			   .command = { .channel = -1, .status = COMMAND_NOT_STARTED } };
	struct error err = {};
	int status = EXIT_SUCCESS;

	if (start(&run, &err) || finish(&run, keep_recording(&run), &err))
		status = say_error(&err);

	bool was_run = run.command.channel < 0;

	recorder_free(run.recorder);
	writer_free(run.writer);
	command_release(&run.command);
	if (args->command) {
		int own_status = await_command(&run);

		status = status && was_run ? COMMAND_NOT_STARTED : own_status;
	}
	target_release(&run.target);
	cleanup_fd(&run.signals);
	return status;
}

int record_main(int argc, char **argv)
{
	struct record_arguments args;

	record_parse(argc, argv, &args);

	int status = record_run(&args, NULL);

	vec_free(&args.pids);
	vec_free(&args.recorder.calls.patterns);
	return status;
}
