#include "cli/record.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/run_log.h"
#include "host/rights.h"
#include "process/command.h"
#include "render/common/remarks.h"

#define PROGRESS_NS   (250 * NS_PER_MS)
#define PAUSE_STEP_MS 50

struct run {
	const struct record_arguments *args;
	const struct pacing *pacing;
	struct destination *destination; /* NULL for a file */
	sigset_t original_mask;
	int signals; /* a signalfd */
	bool interrupted;
	const char *reason; /* why the recording ended */
	struct run_log log;
	struct creation creation;
	struct command command;
	struct target target;
	struct recorder *recorder;
	struct writer *writer;
	struct sink sink;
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

/* Waits until that time, or until the next step is cued. Returns false if asked to end instead. */
static bool pause_until(struct run *run, uint64_t time_ns)
{
	struct pollfd sources[] = { { run->signals, POLLIN, 0 },
				    { run->pacing ? run->pacing->cues : -1, POLLIN, 0 } };
	uint64_t end_ns = run->pacing ? UINT64_MAX : time_ns;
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

static int set_up(struct run *run, struct error *err)
{
	const struct record_arguments *args = run->args;

	if (args->target.command && command_prepare(&run->command, args->target.command, args->user,
						    args->mutes_command, &run->original_mask, err))
		return error_result(err);
	allow_more_files();
	return_freed_memory();
	if (!rights_has_spare_files())
		return perf_event_explain(EMFILE, "begin", NULL, err);
	process_mount_own_proc();
	return target_find(&args->target, run->command.pid, &run->target, err);
}

static int open_output(struct run *run, struct error *err)
{
	if (run->destination)
		return run->destination->open(run->destination->context, &run->sink, err);
	run->creation = (struct creation){ run->args->output, "-o", .owner = invoking_user() };

	int fd = run->pacing ? run->pacing->output : creation_begin(&run->creation, err);

	run->writer =
		fd >= 0 ? writer_new(fd, run->pacing ? "the connection" : run->args->output, err)
			: NULL;
	run->sink = file_sink(run->writer);
	return run->writer ? 0 : error_result(err);
}

static int prepare(struct run *run, struct error *err)
{
	return recorder_prepare(run->recorder, run->sink, err);
}

static int begin(struct run *run, struct error *err)
{
	if (!pause_until(run, run->args->start_ns))
		return fail(err, EINTR, "it was told to stop before it had begun");
	recorder_start(run->recorder);
	if (run->args->target.command && command_start(&run->command, err))
		return error_result(err);
	return run->pacing || run->destination ? 0 : creation_commit(&run->creation, err);
}

/* With no command of its own, a step is repeated by repeating the run. */
static int take_step(struct run *run, int (*step)(struct run *run, struct error *err),
		     const char *name, const char *command, const char *parameters,
		     struct error *err)
{
	size_t number =
		step_begin(&run->log.steps, name, command ?: run->log.command, "%s", parameters);

	return step_result(&run->log.steps, number, step(run, err), err);
}

/* A shell command that looks for the target. The caller frees it. */
static char *search_command(const struct record_arguments *args)
{
	const char *name = args->target.command ? args->target.command[0] : args->target.comm ?: args->target.cgroup;
	AUTO_FREE char *quoted = shell_quoted(name ?: "");
	char *command = alloc_text(args->target.pids.count ? "ps -f" : "ps -e");

	vec_each (pid, &args->target.pids) {
		AUTO_FREE char *shorter = command;

		command = alloc_printf("%s -p %d", shorter, *pid);
	}
	if (!name)
		return command;
	free(command);
	return alloc_printf("%s -- %s",
			    args->target.command ? "command -v"
			    : args->target.comm  ? "pgrep -ax"
						 : "ls -d",
			    quoted);
}

static int start(struct run *run, struct error *err)
{
	const struct record_arguments *args = run->args;
	AUTO_FREE char *search = search_command(args);
	AUTO_FREE char *output = shell_quoted(args->output);
	AUTO_FREE char *listing = alloc_printf("namei -l -- %s", output);

	/* Before the first message, which may go to a pipe that no one reads. */
	run->signals = signals_take(&run->original_mask, err);
	if (run->signals < 0 || run_log_open(&run->log, args->log_folder, args->argv, err) ||
	    take_step(run, set_up, "find the target", search, run->log.command, err))
		return error_result(err);
	run->recorder = recorder_open(&run->target, &args->recorder, &run->log.steps, err);
	if (!run->recorder ||
	    take_step(run, open_output, "create the recording", listing, args->output, err) ||
	    take_step(run, prepare, "read the target's code", NULL, run->target.description, err) ||
	    take_step(run, begin, "start", NULL, run->target.description, err))
		return error_result(err);
	if (run->target.left_out)
		log_warning(
			"the target already has %zu other process%s below it, which only --tree records",
			run->target.left_out, run->target.left_out == 1 ? "" : "es");
	if (!args->target.command && !run->pacing &&
	    !(run->destination && run->destination->is_quiet))
		say("recording %s at %u Hz; Ctrl-C ends it", run->target.description,
		    recorder_status(run->recorder).rate_hz);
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
	uint64_t next_progress_ns =
		run->args->target.command && isatty(STDOUT_FILENO) ? UINT64_MAX : 0;
	const struct destination *destination = run->destination;
	AUTO_CLOSE int wake_fd = epoll_create1(EPOLL_CLOEXEC);
	const char *reason;

	epoll_ctl(wake_fd, EPOLL_CTL_ADD, run->signals, &(struct epoll_event){ .events = EPOLLIN });
	if (destination && destination->reads_input)
		epoll_ctl(wake_fd, EPOLL_CTL_ADD, STDIN_FILENO,
			  &(struct epoll_event){ .events = EPOLLIN });
	if (destination && destination->is_quiet)
		next_progress_ns = UINT64_MAX;
	while (!(reason = recorder_step(run->recorder, wake_fd))) {
		struct recorder_status status = recorder_status(run->recorder);
		int signal_number = next_signal(run);

		if (signal_number) {
			run->interrupted = true;
			return strsignal(signal_number);
		}
		if (destination && (reason = destination->step(destination->context, &run->target)))
			return reason;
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

static void say_next_command(const char *path, const char *options)
{
	AUTO_FREE char *unambiguous = alloc_printf("%s%s", *path == '-' ? "./" : "", path);
	AUTO_FREE char *quoted = shell_quoted(unambiguous);

	if (text_equal(path, DEFAULT_RECORDING))
		say("next: ebprof report%s", options);
	else
		say("next: ebprof report %s%s", quoted, options);
}

static int record(struct run *run, struct error *err)
{
	run->reason = keep_recording(run);
	recorder_stop(run->recorder);
	if (run->pacing && !text_equal(run->reason, END_OF_TIME))
		return fail(err, EINTR, "the recording ended after %.1f s: %s",
			    seconds(recorder_status(run->recorder).elapsed_ns), run->reason);
	return run->writer ? writer_check(run->writer, err) : 0;
}

static int probe(struct run *run, struct error *err)
{
	show_progress("probing the machine ");
	recorder_unload(run->recorder);
	if (pause_until(run, monotonic_ns() + run->args->probe_delay_ns)) {
		recorder_probe(run->recorder);
	} else if (run->pacing) {
		run->reason = "it was told to stop";
		return fail(err, EINTR, "it was told to stop before it had probed");
	}
	return 0;
}

static int close_output(struct run *run, struct error *err)
{
	recorder_finish(run->recorder, run->reason);
	return run->writer ? writer_finish(run->writer, err) : 0;
}

/* However the recording ends, its file is closed properly. */
static int record_to_end(struct run *run, struct error *err)
{
	const struct record_arguments *args = run->args;
	AUTO_FREE char *output = shell_quoted(args->output);
	AUTO_FREE char *check = alloc_printf("ebprof dump --verify -- %s", output);
	AUTO_FREE char *limit =
		args->recorder.duration_ns
			? alloc_printf("for %g s", seconds(args->recorder.duration_ns))
			: alloc_text("until stopped");
	int result = take_step(run, record, "record", NULL, limit, err);

	if (!result && args->probes)
		result = take_step(run, probe, "probe the machine", "ebprof probe",
				   run->target.description, err);
	return take_step(run, close_output, "close the recording", check, args->output, err)
		       ?: result;
}

static void say_outcome(const struct run *run)
{
	CLEANUP(remarks_release) struct remarks remarks = {};
	struct recorder_status status = recorder_status(run->recorder);
	AUTO_FREE char *size =
		run->writer
			? alloc_printf(" (%.1f KiB)", (double)writer_size_bytes(run->writer) / 1024)
			: NULL;

	say("%" PRIu64 " samples kept, %" PRIu64 " lost, %" PRIu64
	    " truncated in %.2f s; wrote %s%s",
	    status.progress.samples_kept, status.progress.samples_lost, truncated_count(&status),
	    seconds(status.elapsed_ns), run->args->output, size ?: "");
	remark_on_losses(&remarks, &status.progress, status.cuts);
	vec_each (remark, &remarks)
		say("%s", *remark);
	say_next_command(run->args->output,
			 run->args->recorder.sources.heap_budget_percent ? " --view leaks" : "");
}

/* The command's status is ours, so wait for it. A second request to end gives up the wait. */
static int await_command(struct run *run)
{
	if (!run->interrupted && !(run->destination && run->destination->is_quiet) &&
	    !command_has_ended(&run->command))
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

int record_run(const struct record_arguments *args, const struct pacing *pacing,
	       struct destination *destination)
{
	struct run run = { args, pacing, destination, .signals = -1,
			   .command = { .channel = -1, .status = COMMAND_NOT_STARTED } };
	struct error err = {};
	int status = EXIT_SUCCESS, result = start(&run, &err);

	creation_release(&run.creation);
	result = result ?: record_to_end(&run, &err);
	if (destination)
		destination->close(destination->context, run.interrupted ? NULL : run.reason,
				   run.command.pid);
	if (result)
		status = say_error(&err);
	else if (!pacing && !(destination && destination->is_quiet))
		say_outcome(&run);

	bool was_run = run.command.channel < 0;

	recorder_free(run.recorder);
	writer_free(run.writer);
	run_log_close(&run.log, status ? err.message : NULL);
	command_release(&run.command);
	if (args->target.command) {
		int own_status = await_command(&run);

		status = status && was_run ? COMMAND_NOT_STARTED : own_status;
	}
	target_release(&run.target);
	cleanup_fd(&run.signals);
	return status;
}
