/* ebprof fleet */
#include <errno.h>
#include <sys/signalfd.h>

#include "analysis/facts.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/diagnose.h"
#include "cli/fleet_options.h"
#include "cli/run_log.h"
#include "fleet/folder.h"
#include "fleet/program.h"
#include "host/secrets.h"
#include "profile/load.h"

#define EXIT_SOME_FAILED 3
#define MAX_NAMED_HOSTS  12

static char *path_of(const struct fleet_arguments *args, const struct host *host)
{
	AUTO_FREE char *name = alloc_printf("%s.data", host->name);

	return path_joined(args->folder, name);
}

/*
 * Returns whether an earlier run has left all that is wanted of the host, or a negative errno if it
 * recorded something else: the diagnosis would take that for a difference between the hosts.
 */
static int is_recorded(const struct fleet_arguments *args, const struct host *host,
		       struct error *err)
{
	AUTO_FREE char *path = path_of(args, host);
	CLEANUP(intern_free) struct intern texts = {};
	struct error ignored;
	CLEANUP(summary_cleanup) struct summary *summary = summary_load(path, 0, &texts, &ignored);
	AUTO_FREE char *mismatch =
		summary && !args->fetched ? settings_mismatch(&args->settings, summary) : NULL;

	if (mismatch)
		return fail(
			err, EINVAL,
			"cannot resume: %s %s. Give the options of that run, remove that file, or leave out --resume to record every host again",
			path, mismatch);
	return summary && !summary->damage &&
	       (args->has_no_probes || summary->metadata.probes.count);
}

static void say_plan(const struct fleet *fleet, const struct fleet_arguments *args)
{
	size_t all = args->hosts.list.count, count = fleet->visits.count;
	CLEANUP(intern_free) struct intern texts = {};
	struct text_list names = {};

	vec_each (note, &args->hosts.notes)
		say("%s", *note);
	if (all == 1 && args->lone_hosts.count)
		say("there is no file '%s' here, so that is taken as the name of a host",
		    args->hosts.list.items[0].name);
	if (args->resumes)
		say("%zu of %zu host%s already recorded", all - count, all, plural(all));
	vec_each (visit, &fleet->visits)
		vec_push(&names, visit->host->name);
	if (count && args->fetched)
		say("fetching from %zu host%s: %s", count, plural(count),
		    names_abridged(&texts, &names, MAX_NAMED_HOSTS));
	else if (count)
		say("recording %zu host%s for %g s: %s", count, plural(count),
		    seconds(args->plan.duration_ns),
		    names_abridged(&texts, &names, MAX_NAMED_HOSTS));
	vec_free(&names);
	if (count > fleet->parallel && !args->fetched)
		say("that is in batches of %zu, each with a window of its own; --parallel %zu would give all the same one",
		    fleet->parallel, count);
}

static int plan_visits(struct fleet *fleet, struct fleet_arguments *args, struct error *err)
{
	program_read_all(args->plan.programs);
	vec_each (host, &args->hosts.list) {
		if (!args->resumes)
			folder_retire(args->plan.folder, host->name);

		int recorded = is_recorded(args, host, err);

		if (recorded < 0)
			return recorded;
		if (!recorded)
			vec_push(&fleet->visits, { .plan = &args->plan, .host = host });
	}
	say_plan(fleet, args);
	return 0;
}

static void show_stage(const struct fleet *fleet, const struct fleet_arguments *args)
{
	const size_t *counts = fleet->counts;
	AUTO_FREE char *stage =
		counts[VISIT_RECORDING] && args->fetched
			? alloc_printf("%zu sending", counts[VISIT_RECORDING])
		: counts[VISIT_RECORDING]
			? alloc_printf("%zu recording, %.0f of %g s", counts[VISIT_RECORDING],
				       seconds(MIN(monotonic_ns() - fleet->started_ns,
						   args->plan.duration_ns)),
				       seconds(args->plan.duration_ns))
		: fleet->is_recording
			? alloc_printf("%zu to probe",
				       counts[VISIT_RECORDED] + counts[VISIT_PROBING])
			: alloc_printf("%zu connecting, %zu ready",
				       counts[VISIT_CONNECTING] + counts[VISIT_PREPARING],
				       counts[VISIT_READY]);

	show_progress("%s; %zu done and %zu failed of %zu ", stage, counts[VISIT_DONE],
		      counts[VISIT_FAILED], fleet->visits.count);
}

static void say_failures(struct fleet *fleet, const struct fleet_arguments *args)
{
	vec_each (visit, &fleet->visits) {
		AUTO_FREE char *cause = TAKE(visit->cause);
		AUTO_FREE char *path =
			cause && visit->saved_bytes ? path_of(args, visit->host) : NULL;

		if (path && visit->lacks_only_probes)
			say("%s: %s; %s has its whole window, but no probes", visit->host->name,
			    cause, path);
		else if (path)
			say("%s: %s; what it had recorded is in %s" PARTIAL_SUFFIX,
			    visit->host->name, cause, path);
		else if (cause && !fleet->is_stopping)
			say("%s: %s", visit->host->name, cause);
	}
}

static int visit_all(struct fleet *fleet, const struct fleet_arguments *args, struct error *err)
{
	sigset_t mask;
	AUTO_CLOSE int signals = signals_take(&mask, err);
	struct signalfd_siginfo info;

	if (signals < 0)
		return signals;
	signal(SIGCHLD, SIG_DFL);
	allow_more_files();
	while (fleet_step(fleet, signals)) {
		while (read(signals, &info, sizeof(info)) == sizeof(info))
			/* A terminal that vanishes hangs up twice: by its shell, and by the kernel.
			 */
			if (info.ssi_signo != SIGCHLD &&
			    !(info.ssi_signo == SIGHUP && fleet->is_stopping))
				fleet_stop(fleet);
		say_failures(fleet, args);
		show_stage(fleet, args);
	}
	end_progress();
	if (fleet->is_stopping)
		return fail(
			err, EINTR,
			"interrupted; add --resume to record only the hosts that had not finished");
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return 0;
}

static int diagnose_recorded(const struct fleet_arguments *args, struct error *err)
{
	CLEANUP(intern_free) struct intern paths = {};
	struct text_list files = {};
	int result = 0;

	vec_each (host, &args->hosts.list) {
		AUTO_FREE char *path = path_of(args, host);

		if (folder_has_recording(args->plan.folder, host->name))
			vec_push(&files, intern_text(&paths, path));
	}
	if (!files.count) {
		result = fail(err, EIO, "no host could be recorded; -v shows more of each");
	} else if (files.count == 1) {
		AUTO_FREE char *quoted = shell_quoted(files.items[0]);

		say("one recording has no peer to be compared with; its profile: ebprof report %s",
		    quoted);
	} else {
		result = diagnose_files(&files, args->format, false, NULL, err);
	}
	vec_free(&files);
	return result;
}

static char *record_command(const struct buffer *arguments)
{
	VEC(char *) argv = {};

	for (size_t at = 0; at < arguments->count; at += strlen(*vec_last(&argv)) + 1)
		vec_push(&argv, (char *)arguments->items + at);
	vec_push(&argv, NULL);

	AUTO_FREE char *line = arguments_for_shell(argv.items);

	vec_free(&argv);
	if (text_starts((const char *)arguments->items, FETCH_FLAG)) {
		AUTO_FREE char *path =
			shell_quoted((const char *)arguments->items + strlen(FETCH_FLAG));

		return alloc_printf("sudo -n ebprof report -- %s", path);
	}
	return alloc_printf("sudo -n ebprof record %s", line);
}

/* Returns how many hosts failed, or a negative errno. */
static int run(struct fleet_arguments *args, struct steps *steps, struct error *err)
{
	AUTO_FREE char *by_hand = record_command(&args->plan.arguments);
	AUTO_FREE char *folder = shell_quoted(args->folder);
	AUTO_FREE char *making = alloc_printf("mkdir -- %s", folder);
	AUTO_FREE char *diagnosing = alloc_printf("ebprof diagnose -- %s", folder);
	CLEANUP(fleet_release) struct fleet fleet = { .parallel = args->parallel };
	size_t step = step_begin(steps, "open the folder", making, "%s", args->folder);

	args->plan.steps = steps;
	args->plan.warned = &args->warned;
	args->plan.record_command = by_hand;
	args->plan.folder = folder_open(args->folder, err);
	if (step_result(steps, step, MIN(args->plan.folder, 0), err))
		return error_result(err);
	if (plan_visits(&fleet, args, err) || visit_all(&fleet, args, err))
		return error_result(err);
	step = step_begin(steps, "diagnose", diagnosing, "%s", args->format->name);
	return step_result(steps, step, diagnose_recorded(args, err), err)
		       ?: (int)fleet.counts[VISIT_FAILED];
}

int fleet_main(int argc, char **argv)
{
	CLEANUP(fleet_arguments_release) struct fleet_arguments args;
	struct run_log log;
	struct error err = {};

	fleet_parse(argc, argv, &args);
	outlive_closed_pipes();

	int failed =
		run_log_open(&log, args.log_folder, argv, &err) ?: run(&args, &log.steps, &err);

	if (failed < 0) {
		say_error(&err);
	} else if (failed) {
		error_set(&err, EIO, "%d of %zu hosts failed; add --resume to try only those again",
			  failed, args.hosts.list.count);
		say("%s", err.message);
	}
	run_log_close(&log, failed ? err.message : NULL);
	return failed < 0 ? EXIT_FAILURE : failed ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}
