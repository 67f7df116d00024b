/* ebprof top: a recording that is cut into intervals in memory, each shown as it ends. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/record.h"
#include "cli/screen.h"
#include "kernel/timers.h"
#include "profile/load.h"
#include "profile/periods/join.h"
#include "render/top/tables.h"

#define DEFAULT_INTERVAL_NS (2 * NS_PER_S)
#define SAVED_NS            (60 * NS_PER_S)
#define END_OF_WATCH        "the user quit"

enum {
	OPTION_INTERVAL = FIRST_KEY_AFTER_TARGET,
	OPTION_BATCH,
	OPTION_CPU_ONLY,
};

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "How:", 2 },
	{ "interval", OPTION_INTERVAL, "SECONDS", 0, "Show that much time in each round (2)", 0 },
	{ "batch", OPTION_BATCH, NULL, 0, "Print plain rounds, as it does into a pipe", 0 },
	{ "rounds", 'n', "ROUNDS", 0, "End after that many", 0 },
	{ "frequency", 'F', "HZ", 0, "Samples for each second of CPU time (99)", 0 },
	{ "cpu-only", OPTION_CPU_ONLY, NULL, 0, "Take CPU samples, and do not trace waits or peers", 0 },
	{ "output", 'o', "FILE", 0, "Where the key w saves the last minute (" DEFAULT_RECORDING ")", 0 },
	{},
};
/* clang-format on */

static const char help[] =
	"Watch where a program's time goes now: its functions, threads, waits and peers. The keys are at the foot of the screen.\v"
	"Examples:\n"
	"  sudo ebprof top -p 1234\n"
	"  sudo ebprof top --unit nginx --batch -n 3";

struct top {
	struct record_arguments args;
	uint64_t rounds_left;
	bool is_batch, has_ended;
	struct cutter *cutter;
	struct screen *screen;
	VEC(int) intervals; /* their files, oldest first; the last is being written */
	size_t notes_said;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct top *top = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &top->args.target;
	else if (key == OPTION_INTERVAL)
		top->args.period_ns = parse_period_ns(state, "--interval", text);
	else if (key == OPTION_BATCH)
		top->is_batch = true;
	else if (key == 'n')
		top->rounds_left = parse_count(state, "-n", text, 1, UINT32_MAX);
	else if (key == 'F')
		top->args.recorder.rate_hz =
			(uint32_t)parse_count(state, "-F", text, 1, TIMERS_MAX_RATE_HZ);
	else if (key == OPTION_CPU_ONLY)
		top->args.recorder.sources.cpu_only = true;
	else if (key == 'o')
		top->args.output = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static struct writer *begin_interval(void *context, uint64_t unix_time_ns)
{
	struct top *top = context;
	struct error ignored;

	(void)unix_time_ns;
	if (top->intervals.count > SAVED_NS / top->args.period_ns + 1) {
		cleanup_fd(top->intervals.items);
		memmove(top->intervals.items, top->intervals.items + 1,
			--top->intervals.count * sizeof(int));
	}
	vec_push(&top->intervals, memfd_create("ebprof", MFD_CLOEXEC));
	return writer_new(fcntl(*vec_last(&top->intervals), F_DUPFD_CLOEXEC, 0), "an interval",
			  &ignored);
}

static char *path_of(int fd)
{
	return alloc_printf("/proc/self/fd/%d", fd);
}

static void show(struct top *top, struct profile *profile)
{
	top->rounds_left--;
	if (top->is_batch) {
		print_top_round(stdout, profile);
		top->has_ended |= fflush(stdout) != 0;
		profile_free(profile);
		return;
	}
	if (profile->notes.count > top->notes_said)
		screen_say(top->screen, profile->notes.items[top->notes_said++]);
	screen_show(top->screen, profile);
}

/* The interval in which the target exits is shown too, but not the rest of one after the last
 * round. */
static void end_interval(void *context, struct writer *writer)
{
	struct top *top = context;
	AUTO_FREE char *path = path_of(*vec_last(&top->intervals));
	struct error err;
	bool is_wanted = !writer_finish(writer, &err) && top->rounds_left && !top->has_ended &&
			 (top->is_batch || top->screen);
	struct profile *profile = is_wanted ? profile_load((const char *[]){ path }, 1,
							   &(struct profile_options){}, &err)
					    : NULL;

	writer_free(writer);
	if (profile)
		show(top, profile);
}

static int open_intervals(void *context, struct sink *sink, struct error *err)
{
	struct top *top = context;

	(void)err;
	top->cutter = cutter_new(top->args.period_ns,
				 (struct period_store){ begin_interval, end_interval, top });
	*sink = cutter_sink(top->cutter);
	return 0;
}

static int save(const struct top *top, struct error *err)
{
	CLEANUP(creation_release)
	struct creation creation = { top->args.output, "-o", .owner = invoking_user() };
	CLEANUP(period_files_release) struct period_files files = {};

	for (size_t i = 0; i + 1 < top->intervals.count; i++)
		vec_push(&files, { .path = path_of(top->intervals.items[i]) });
	if (!files.count)
		return fail(err, ENODATA,
			    "there is nothing to save until the first interval has ended");

	const struct join_order order = { top->args.output, .fd = creation_begin(&creation, err) };

	return order.fd < 0 ? order.fd : periods_join(&files, &order, err) ?: creation_commit(&creation, err);
}

static const char *step(void *context, const struct target *target)
{
	struct top *top = context;
	struct error err;

	(void)target;
	if (!top->is_batch && !top->screen) {
		messages_hush_warnings(true);
		top->screen = screen_open();
	}

	enum screen_request request = top->screen ? screen_poll(top->screen) : SCREEN_GO_ON;

	if (request == SCREEN_SAVE && !save(top, &err))
		snprintf(err.message, sizeof(err.message), "Saved %s; 'ebprof report' reads it",
			 top->args.output);
	if (request == SCREEN_SAVE)
		screen_say(top->screen, err.message);
	top->has_ended |= request == SCREEN_QUIT || !top->rounds_left;
	return top->has_ended ? END_OF_WATCH : NULL;
}

static void close_intervals(void *context, const char *reason, pid_t command)
{
	struct top *top = context;

	cutter_free(top->cutter);
	screen_close(top->screen);
	messages_hush_warnings(false);
	vec_each (fd, &top->intervals)
		cleanup_fd(fd);
	vec_free(&top->intervals);
	if (reason && text_equal(reason, END_OF_TARGET))
		say("%s", reason);
	else if (reason && command)
		kill(command, SIGTERM);
}

int top_main(int argc, char **argv)
{
	const struct argp parser = { options, parse_option, "[[--] COMMAND [ARGUMENT...]]", help,
				     .children = target_options };
	struct top top = { { .output = DEFAULT_RECORDING,
			     .argv = argv,
			     .period_ns = DEFAULT_INTERVAL_NS,
			     .recorder = { .rate_hz = ATTACH_RATE_HZ,
					   .sources.work = DEFAULT_WORK } },
			   .rounds_left = UINT64_MAX };

	parse_arguments(&parser, argc, argv, &top);
	top.is_batch = top.is_batch || !screen_is_possible();
	top.args.recorder.sources.command = top.args.target.command;
	top.args.mutes_command = !top.is_batch;

	struct destination destination = { open_intervals, step,          close_intervals,
					   &top,           !top.is_batch, .is_quiet = true };
	int status = record_run(&top.args, NULL, &destination);

	record_arguments_release(&top.args);
	return top.has_ended && top.args.target.command ? EXIT_SUCCESS : status;
}
