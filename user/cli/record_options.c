#include "cli/record_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "kernel/pmu.h"
#include "kernel/timers.h"

#define COMMAND_RATE_HZ 999

enum {
	OPTION_COMM = FIRST_OWN_OPTION,
	OPTION_TREE,
	OPTION_CGROUP,
	OPTION_USER,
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
};

static const struct backend_choice {
	const char *name;
	enum backend_kind backend;
} backends[] = { { "auto", BACKEND_AUTO }, { "bpf", BACKEND_BPF }, { "perf", BACKEND_PERF }, {} };

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to record (one of these, or a command):", 1 },
	{ "pid", 'p', "PID[,PID...]", 0, "Running processes: all their threads, and children started from now on", 0 },
	{ "comm", OPTION_COMM, "NAME", 0, "The same, for every process that has the name now", 0 },
	{ "tree", OPTION_TREE, NULL, 0, "With -p or --comm, also the descendants that they already have, such as a server's workers", 0 },
	{ "cgroup", OPTION_CGROUP, "PATH", 0, "Whatever runs in a cgroup or below it", 0 },
	{ "all", 'a', NULL, 0, "The whole machine", 0 },
	{ NULL, 0, NULL, 0, "How:", 2 },
	{ "duration", 'd', "SECONDS", 0, "Stop recording after 30, 0.5, 30s or 2m; a command runs on", 0 },
	{ "start-in", OPTION_START_IN, "SECONDS", 0, "Get ready now, but start only after that long, so that machines can start together", 0 },
	{ "frequency", 'F', "HZ", 0, "Samples for each second of CPU time (99; for a command, 999)", 0 },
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
	{},
};
/* clang-format on */

static const char help[] = "Record where a program's time goes, until Ctrl-C, -d or its exit.\v"
			   "Examples:\n"
			   "  sudo ebprof record -p 1234\n"
			   "  sudo ebprof record -p $(cat /run/nginx.pid) --tree\n"
			   "  sudo ebprof record --comm postgres -d 30 -o postgres.data\n"
			   "  sudo ebprof record --heap -p 1234 -d 60\n"
			   "  sudo ebprof record -e cache-misses -p 1234\n"
			   "  sudo ebprof record --user $USER -- make -j8";

static void parse_pids(const struct argp_state *state, const char *text, struct pid_list *pids)
{
	AUTO_FREE char *copy = alloc_text(text);
	size_t before = pids->count;
	char *rest = copy;

	/* Spaces and newlines too, so that -p "$(pgrep NAME)" works. */
	for (const char *word; (word = strsep(&rest, ", \t\n"));)
		if (*word)
			vec_push(pids, (pid_t)parse_count(state, "-p", word, 1, INT32_MAX));
	if (pids->count == before)
		usage_error(state, "-p needs a PID, and was given none");
}

struct work_spec parse_work(const struct argp_state *state, const char *text)
{
	struct work_spec spec;

	if (!work_spec_parse(&spec, text))
		usage_error(state, "--work takes bytes, calls:FUNCTION or file:PATH, not '%s'",
			    text);
	return spec;
}

const char *parse_log_folder(const struct argp_state *state, const char *text)
{
	if (!*text)
		usage_error(state, "--log-dir needs the name of a folder");
	return text;
}

static void finish_arguments(struct record_arguments *args, const struct argp_state *state)
{
	int targets = !!args->pids.count + !!args->comm + !!args->cgroup + args->machine +
		      !!args->command;
	uint64_t number;

	if (!targets)
		usage_error(
			state,
			"name what to record: -p PID, --comm NAME, --cgroup PATH, -a, or a command");
	if (args->pids.count && args->command && text_to_u64(args->command[0], &number))
		usage_error(state, "separate PIDs with commas, as in -p %d,%s", args->pids.items[0],
			    args->command[0]);
	if (targets > 1)
		usage_error(
			state,
			"name only one of -p, --comm, --cgroup, -a and a command; -d sets how long to record");
	if (args->has_tree && !args->pids.count && !args->comm)
		usage_error(
			state,
			"--tree is for -p and --comm; any other target has its descendants already");
	if (args->machine && args->recorder.sources.heap_budget_percent)
		usage_error(
			state,
			"--heap sets probes in each process, so it is not for -a; name one with -p");
	if (args->user && !args->command)
		usage_error(state, "--user is for a command that ebprof starts");
	if (!*args->output || text_equal(args->output, "-"))
		usage_error(state, "-o needs the name of a file");
	if (!args->recorder.rate_hz)
		args->recorder.rate_hz = args->command ? COMMAND_RATE_HZ : ATTACH_RATE_HZ;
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

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct record_arguments *args = state->input;

	switch (key) {
	case 'p':
		parse_pids(state, text, &args->pids);
		break;
	case OPTION_COMM:
		args->comm = text;
		break;
	case OPTION_TREE:
		args->has_tree = true;
		break;
	case OPTION_CGROUP:
		args->cgroup = text;
		break;
	case 'a':
		args->machine = true;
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
	case ARGP_KEY_ARG: /* all the rest is the command's */
		args->recorder.sources.command = args->command = &state->argv[state->next - 1];
		state->next = state->argc;
		break;
	case ARGP_KEY_END:
		finish_arguments(args, state);
		break;
	default:
		return parse_recorder_option(key, text, state, &args->recorder);
	}
	return 0;
}

void record_parse(int argc, char **argv, struct record_arguments *args)
{
	const struct argp parser = { options, parse_option, "[[--] COMMAND [ARGUMENT...]]", help,
				     .children = common_options };

	*args = (struct record_arguments){ .output = DEFAULT_RECORDING,
					   .argv = argv,
					   .recorder.sources.work = DEFAULT_WORK,
					   .recorder.sources.calls.budget_percent = 10 };
	parse_arguments(&parser, argc, argv, args);
}
