/* ebprof record: one run into a file, or with --rotate one for each life of the target. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/record.h"
#include "periods/rotation.h"
#include "process/command.h"

#define SEARCH_STEP_MS 500
#define CENSUS_NS      (5 * NS_PER_S)
#define END_OF_CENSUS  "another process has the target's name"

struct flight {
	struct record_arguments *args;
	struct rotation *rotation;
	struct cutter *cutter;
	uint64_t next_census_ns;
	const char *reason; /* why the last run ended */
};

static int open_periods(void *context, struct sink *sink, struct error *err)
{
	struct flight *flight = context;

	(void)err;
	flight->cutter = cutter_new(flight->args->period_ns, rotation_store(flight->rotation));
	flight->next_census_ns = monotonic_ns() + CENSUS_NS;
	*sink = cutter_sink(flight->cutter);
	return 0;
}

/* One of several processes of a name may have been started anew. */
static const char *take_census(void *context, const struct target *target)
{
	struct flight *flight = context;
	const char *name = flight->args->target.comm;

	if (!name || monotonic_ns() < flight->next_census_ns)
		return NULL;
	flight->next_census_ns = monotonic_ns() + CENSUS_NS;
	return target_lacks_namesake(target, name) ? END_OF_CENSUS : NULL;
}

static void close_periods(void *context, const char *reason, pid_t command)
{
	struct flight *flight = context;

	(void)command;
	cutter_free(TAKE(flight->cutter));
	flight->reason = reason;
}

static bool is_absent(const struct target_arguments *args, struct error *err)
{
	CLEANUP(target_release) struct target target = {};

	return target_find(args, 0, &target, err) && (err->code == ESRCH || err->code == ENOENT);
}

/* Returns false if a signal or the deadline came first. */
static bool await_target(const struct target_arguments *args, uint64_t deadline_ns)
{
	struct error err;
	AUTO_CLOSE int signals = signals_take(NULL, &err);

	for (bool has_said = false; monotonic_ns() < deadline_ns; has_said = true) {
		if (!is_absent(args, &err))
			return true;
		if (!has_said)
			say("%s. Waiting for it", err.message);
		if (poll(&(struct pollfd){ signals, POLLIN, 0 }, 1, SEARCH_STEP_MS) > 0)
			break;
	}
	return false;
}

static int follow(struct flight *flight, struct destination *destination)
{
	struct record_arguments *args = flight->args;
	uint64_t duration_ns = args->recorder.duration_ns,
		 deadline_ns = duration_ns ? monotonic_ns() + duration_ns : UINT64_MAX;
	int status = EXIT_FAILURE;
	struct error ignored;

	for (bool is_first = true; await_target(&args->target, deadline_ns); is_first = false) {
		if (duration_ns && !is_first)
			args->recorder.duration_ns =
				MAX(deadline_ns, monotonic_ns() + 1) - monotonic_ns();
		status = record_run(args, NULL, destination);
		if (status ? !is_absent(&args->target, &ignored)
			   : !flight->reason || text_equal(flight->reason, END_OF_TIME))
			return status;
		status = EXIT_SUCCESS;
	}
	if (status)
		say("error: the target never ran, so nothing was recorded");
	return status;
}

static int record_periods(struct record_arguments *args, struct exporter *exporter)
{
	const struct rotation_options options = { args->output, args->exports.push.node,
						  invoking_user(), args->kept };
	struct error err;
	struct flight flight = { args, .rotation = rotation_open(&options, exporter, &err) };
	struct destination destination = { open_periods, take_census, close_periods,
					   .context = &flight };

	if (!flight.rotation) {
		say_error(&err);
		return args->target.command ? COMMAND_NOT_STARTED : EXIT_FAILURE;
	}

	int status = target_name(&args->target) ? follow(&flight, &destination)
						: record_run(args, NULL, &destination);

	rotation_free(flight.rotation);
	return status;
}

static int record_once(const struct record_arguments *args, struct exporter *exporter)
{
	int status = record_run(args, NULL, NULL);

	if ((args->exports.push.url || args->exports.metrics_path) &&
	    (args->target.command ? status != COMMAND_NOT_STARTED : !status))
		exporter_add(exporter, NULL, open(args->output, O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
	return status;
}

/* The caller frees it. */
static char *service_name(const struct target_arguments *args)
{
	const char *name = args->command ? args->command[0] : target_name(args);

	if (args->pids.count)
		return file_text("/proc/%d/comm", args->pids.items[0]) ?: alloc_text("ebprof");
	return alloc_text(name && *path_name(name) ? path_name(name) : "ebprof");
}

int record_main(int argc, char **argv)
{
	CLEANUP(record_arguments_release) struct record_arguments args;
	struct utsname system = {};
	struct error err;

	record_parse(argc, argv, &args);
	if (args.target.command)
		messages_set_failure_status(COMMAND_NOT_STARTED);
	uname(&system);

	AUTO_FREE char *service = service_name(&args.target);

	args.exports.owner = invoking_user();
	args.exports.push.service = service;
	args.exports.push.node = args.recorder.node ?: system.nodename;

	struct exporter *exporter = exporter_new(&args.exports, &err);

	if (!exporter) {
		say_error(&err);
		return args.target.command ? COMMAND_NOT_STARTED : EXIT_FAILURE;
	}

	int status =
		args.period_ns ? record_periods(&args, exporter) : record_once(&args, exporter);

	exporter_free(exporter);
	return status;
}
