#include "cli/record_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "kernel/pmu.h"
#include "kernel/timers.h"
#include "render/profile/prometheus.h"

#define COMMAND_RATE_HZ    999
#define CONTINUOUS_RATE_HZ 19
#define DEFAULT_FOLDER     "ebprof-recordings"
#define DAY_NS             (86400 * NS_PER_S)
#define MAX_KEPT           100000
#define LONG_PERIOD_NS     (10 * NS_PER_S)
#define LABEL_LETTERS      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

enum {
	OPTION_USER = FIRST_KEY_AFTER_TARGET,
	OPTION_NODE,
	OPTION_START_IN,
	OPTION_CPU_ONLY,
	OPTION_WORK,
	OPTION_PROBE,
	OPTION_PROBE_DELAY,
	OPTION_CALLS,
	OPTION_CALLS_BUDGET,
	OPTION_HEAP,
	OPTION_HEAP_BUDGET,
	OPTION_BACKEND,
	OPTION_LOG_DIR,
	OPTION_ROTATE,
	OPTION_KEEP,
	OPTION_PUSH,
	OPTION_PUSH_TOKEN,
	OPTION_PUSH_CA,
	OPTION_PUSH_TENANT,
	OPTION_LABEL,
	OPTION_METRICS,
};

static const struct backend_choice {
	const char *name;
	enum backend_kind backend;
} backends[] = { { "auto", BACKEND_AUTO }, { "bpf", BACKEND_BPF }, { "perf", BACKEND_PERF }, {} };

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "How:", 2 },
	{ "duration", 'd', "SECONDS", 0, "Stop recording after 30, 0.5, 30s or 2m; a command runs on", 0 },
	{ "start-in", OPTION_START_IN, "SECONDS", 0, "Get ready now, but start only after that long, so that machines can start together", 0 },
	{ "frequency", 'F', "HZ", 0, "Samples for each second of CPU time (99; for a command, 999; with --rotate, 19)", 0 },
	{ "event", 'e', "EVENT", 0, "Also sample an event, such as cycles, cache-misses or page-faults; 'ebprof doctor' lists them", 0 },
	{ "output", 'o', "FILE", 0, "Write FILE (" DEFAULT_RECORDING "); an earlier one becomes FILE.old", 0 },
	{ "cpu-only", OPTION_CPU_ONLY, NULL, 0, "Take CPU samples, and do not trace waits, block I/O or memory", 0 },
	{ "calls", OPTION_CALLS, "[MODULE:]GLOB", 0, "Count the calls of those functions exactly, by caller; may be repeated", 0 },
	{ "calls-budget", OPTION_CALLS_BUDGET, "PERCENT", 0, "Stop counting a function if counting takes more of the target's CPU time (10; 100 for never)", 0 },
	{ "heap", OPTION_HEAP, NULL, 0, "Also sample allocations, for 'ebprof report --view alloc' and '--view leaks'", 0 },
	{ "heap-budget", OPTION_HEAP_BUDGET, "PERCENT", 0, "The same, with that much of the target's CPU time for its probes (2; 100 to see every call)", 0 },
	{ "work", OPTION_WORK, "SPEC", 0, "The unit of work: bytes taken in (the default), calls:FUNCTION, or file:PATH for a counter", 0 },
	{ "probe", OPTION_PROBE, NULL, 0, "Then measure the machine itself for about 2 s, for 'ebprof diagnose'", 0 },
	{ "probe-delay", OPTION_PROBE_DELAY, "SECONDS", 0, "The same, after a wait, so that machines that share hardware take turns", 0 },
	{ "user", OPTION_USER, "NAME", 0, "Run the command as that user", 0 },
	{ "node", OPTION_NODE, "NAME", 0, "Call this machine NAME in the recording (its host name)", 0 },
	{ "backend", OPTION_BACKEND, "BACKEND", 0, "auto (the default), bpf or perf; perf needs no root, and gives only CPU samples", 0 },
	{ "log-dir", OPTION_LOG_DIR, "DIR", 0, "Write logs of each step of the run in DIR", 0 },
	{ NULL, 0, NULL, 0, "To leave it running:", 3 },
	{ "rotate", OPTION_ROTATE, "SECONDS", 0, "Begin a new file that often, in the folder that -o names (" DEFAULT_FOLDER "), and follow the target across restarts", 0 },
	{ "keep", OPTION_KEEP, "N", 0, "With --rotate, keep that many files (enough for a day)", 0 },
	{ "push", OPTION_PUSH, "URL", 0, "Send each file's CPU profile to a Pyroscope server", 0 },
	{ "push-token", OPTION_PUSH_TOKEN, "FILE", 0, "With the token, or USER:PASSWORD, that is in FILE", 0 },
	{ "push-ca", OPTION_PUSH_CA, "FILE", 0, "Trust the certificates in FILE, and not the system's", 0 },
	{ "push-tenant", OPTION_PUSH_TENANT, "NAME", 0, "For that tenant", 0 },
	{ "metrics", OPTION_METRICS, "FILE", 0, "Write each file's states, peers and losses to FILE, for Prometheus", 0 },
	{ "label", OPTION_LABEL, "KEY=VALUE", 0, "Label the recording, its metrics and what is pushed; may be repeated", 0 },
	{},
};
/* clang-format on */

static const char help[] = "Record where a program's time goes, until Ctrl-C, -d or its exit.\v"
			   "Examples:\n"
			   "  sudo ebprof record -p 1234\n"
			   "  sudo ebprof record -p $(cat /run/nginx.pid) --tree\n"
			   "  sudo ebprof record --comm postgres -d 30 -o postgres.data\n"
			   "  sudo ebprof record --unit nginx --rotate 5m -o /var/lib/ebprof\n"
			   "  sudo ebprof record --heap -p 1234 -d 60\n"
			   "  sudo ebprof record -e cache-misses -p 1234\n"
			   "  sudo ebprof record --user $USER -- make -j8";

struct work_spec parse_work(const struct argp_state *state, const char *text)
{
	struct work_spec spec;

	if (!work_spec_parse(&spec, text))
		usage_error(state, "--work takes bytes, calls:FUNCTION or file:PATH, not '%s'",
			    text);
	return spec;
}

uint64_t parse_period_ns(const struct argp_state *state, const char *flag, const char *text)
{
	uint64_t period_ns = parse_time_ns(state, flag, text);

	if (period_ns < NS_PER_S / 2)
		usage_error(state, "%s must be at least 0.5 seconds", flag);
	return period_ns;
}

const char *parse_log_folder(const struct argp_state *state, const char *text)
{
	if (!*text)
		usage_error(state, "--log-dir needs the name of a folder");
	return text;
}

/* Prometheus and Pyroscope must both take it. */
static void parse_label(const struct argp_state *state, const char *text, struct text_list *labels)
{
	size_t length = strspn(text, LABEL_LETTERS);
	AUTO_FREE char *key = alloc_printf("%.*s", (int)length, text);
	AUTO_FREE char *printable = text_printable(text);

	if (!length || text[length] != '=' || !text[length + 1] || strchr("0123456789", *text) ||
	    text_starts(text, "__") || strpbrk(text + length + 1, ",{}=") ||
	    !text_equal(printable, text))
		usage_error(
			state,
			"--label takes one KEY=VALUE, such as env=prod, not '%s'. A key has letters, digits and _, and a value has none of , = { }",
			text);
	if (prometheus_uses_label(key))
		usage_error(state, "the metrics have a label '%s' of their own; choose another key",
			    key);
	vec_each (label, labels)
		if (!strncmp(*label, text, length + 1))
			usage_error(state, "--label %s is given twice", key);
	vec_push(labels, text);
}

static void finish_continuous(struct record_arguments *args, const struct argp_state *state)
{
	const struct push_options *push = &args->exports.push;
	struct source_options *sources = &args->recorder.sources;

	if (args->kept && !args->period_ns)
		usage_error(state,
			    "--keep counts the files of --rotate; add that, as in --rotate 5m");
	if (!push->url && (push->token_path || push->ca_path || push->tenant))
		usage_error(state, "--push-token, --push-ca and --push-tenant are for --push URL");
	if (push->tenant &&
	    (!*push->tenant || push->tenant[strspn(push->tenant, LABEL_LETTERS "!-.*'()")]))
		usage_error(state,
			    "--push-tenant takes a name of letters, digits and ! - _ . * ' ( )");
	args->exports.push.labels = args->recorder.labels;
	if (!args->period_ns)
		return;
	if (sources->heap_budget_percent || sources->calls.patterns.count || args->probes)
		usage_error(
			state,
			"--heap, --calls and --probe are for one recording, and not for --rotate; run a second recorder for them");
	args->kept = args->kept ?: CLAMP(DAY_NS / args->period_ns + 1, 2, MAX_KEPT);
	sources->is_continuous = true;
	args->recorder.has_long_periods = args->period_ns >= LONG_PERIOD_NS;
}

static void finish_arguments(struct record_arguments *args, const struct argp_state *state)
{
	if (args->target.machine && args->recorder.sources.heap_budget_percent)
		usage_error(
			state,
			"--heap sets probes in each process, so it is not for -a; name one with -p");
	if (args->user && !args->target.command)
		usage_error(state, "--user is for a command that ebprof starts");
	args->output = args->output ?: args->period_ns ? DEFAULT_FOLDER : DEFAULT_RECORDING;
	args->recorder.sources.command = args->target.command;
	finish_continuous(args, state);
	if (!*args->output || text_equal(args->output, "-"))
		usage_error(state, "-o needs the name of a file");
	if (!args->recorder.rate_hz)
		args->recorder.rate_hz = args->period_ns        ? CONTINUOUS_RATE_HZ
					 : args->target.command ? COMMAND_RATE_HZ
								: ATTACH_RATE_HZ;
}

static error_t parse_recorder_option(int key, char *text, const struct argp_state *state,
				     struct recorder_options *recorder)
{
	switch (key) {
	case 'd':
		recorder->duration_ns = parse_time_ns(state, "-d", text);
		if (!recorder->duration_ns)
			usage_error(state,
				    "-d must be more than 0; leave it out to record until Ctrl-C");
		break;
	case 'F':
		recorder->rate_hz = (uint32_t)parse_count(state, "-F", text, 1, TIMERS_MAX_RATE_HZ);
		break;
	case 'e':
		if (!*text || strchr(text, ',') || recorder->sources.event)
			usage_error(
				state,
				"-e takes one event, such as cycles; for another, record again");
		recorder->sources.event = pmu_is_clock(text) ? NULL : text;
		break;
	case OPTION_CPU_ONLY:
		recorder->sources.cpu_only = true;
		break;
	case OPTION_CALLS:
		if (!*text || text_ends(text, ":"))
			usage_error(
				state,
				"--calls takes a function's name or a glob, such as 'parse_*' or 'libz.so:*'");
		vec_push(&recorder->sources.calls.patterns, text);
		break;
	case OPTION_CALLS_BUDGET:
		recorder->sources.calls.budget_percent =
			(unsigned)parse_count(state, "--calls-budget", text, 1, 100);
		break;
	case OPTION_HEAP:
		recorder->sources.heap_budget_percent =
			recorder->sources.heap_budget_percent ?: DEFAULT_HEAP_BUDGET_PERCENT;
		break;
	case OPTION_HEAP_BUDGET:
		recorder->sources.heap_budget_percent =
			(unsigned)parse_count(state, "--heap-budget", text, 1, 100);
		break;
	case OPTION_WORK:
		recorder->sources.work = parse_work(state, text);
		break;
	case OPTION_NODE:
		recorder->node = text;
		break;
	case OPTION_BACKEND:
		recorder->backend = ((const struct backend_choice *)parse_choice(
					     state, "--backend", text, backends, sizeof(*backends)))
					    ->backend;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static error_t parse_continuous_option(int key, char *text, const struct argp_state *state,
				       struct record_arguments *args)
{
	switch (key) {
	case OPTION_ROTATE:
		args->period_ns = parse_period_ns(state, "--rotate", text);
		break;
	case OPTION_KEEP:
		args->kept = parse_count(state, "--keep", text, 1, MAX_KEPT);
		break;
	case OPTION_PUSH:
		args->exports.push.url = text;
		break;
	case OPTION_PUSH_TOKEN:
		args->exports.push.token_path = text;
		break;
	case OPTION_PUSH_CA:
		args->exports.push.ca_path = text;
		break;
	case OPTION_PUSH_TENANT:
		args->exports.push.tenant = text;
		break;
	case OPTION_METRICS:
		args->exports.metrics_path = text;
		break;
	case OPTION_LABEL:
		parse_label(state, text, &args->recorder.labels);
		break;
	default:
		return parse_recorder_option(key, text, state, &args->recorder);
	}
	return 0;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct record_arguments *args = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &args->target;
		break;
	case 'o':
		args->output = text;
		break;
	case OPTION_USER:
		args->user = text;
		break;
	case OPTION_START_IN:
		args->start_ns = monotonic_ns() + parse_time_ns(state, "--start-in", text);
		break;
	case OPTION_PROBE:
		args->probes = true;
		break;
	case OPTION_PROBE_DELAY:
		args->probes = true;
		args->probe_delay_ns = parse_time_ns(state, "--probe-delay", text);
		break;
	case OPTION_LOG_DIR:
		args->log_folder = parse_log_folder(state, text);
		break;
	case ARGP_KEY_END:
		finish_arguments(args, state);
		break;
	default:
		return parse_continuous_option(key, text, state, args);
	}
	return 0;
}

void record_parse(int argc, char **argv, struct record_arguments *args)
{
	const struct argp parser = { options, parse_option, "[[--] COMMAND [ARGUMENT...]]", help,
				     .children = target_options };

	*args = (struct record_arguments){ .argv = argv,
					   .recorder.sources.work = DEFAULT_WORK,
					   .recorder.sources.calls.budget_percent = 10 };
	parse_arguments(&parser, argc, argv, args);
}

void record_arguments_release(struct record_arguments *args)
{
	vec_free(&args->target.pids);
	vec_free(&args->recorder.labels);
	vec_free(&args->recorder.sources.calls.patterns);
}
