#include "cli/fleet_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/record_options.h"
#include "fleet/host_list.h"
#include "kernel/timers.h"
#include "profile/periods/history.h"
#include "profile/periods/window.h"

#define DEFAULT_FOLDER   "ebprof-fleet"
#define DEFAULT_PARALLEL 128
#define MAX_PARALLEL     1024
#define MAX_FETCH_NS     (600 * NS_PER_S)

enum {
	OPTION_HOSTS = FIRST_OWN_OPTION,
	OPTION_COMM,
	OPTION_CGROUP,
	OPTION_WORK,
	OPTION_NO_PROBE,
	OPTION_SSH_CONFIG,
	OPTION_PARALLEL,
	OPTION_TIMEOUT,
	OPTION_RESUME,
	OPTION_LOG_DIR,
	OPTION_CONTAINER,
	OPTION_UNIT,
	OPTION_FETCH,
};

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to record:", 1 },
	{ "hosts", OPTION_HOSTS, "FILE|LIST", 0, "A file of hosts, or a list such as a,ops@b,node[01-50]", 0 },
	{ "comm", OPTION_COMM, "NAME", 0, "On each, the processes of that name", 0 },
	{ "cgroup", OPTION_CGROUP, "PATH", 0, "Or whatever runs in that cgroup", 0 },
	{ "container", OPTION_CONTAINER, "NAME", 0, "Or in that container", 0 },
	{ "unit", OPTION_UNIT, "NAME", 0, "Or in that unit of systemd", 0 },
	{ "duration", 'd', "SECONDS", 0, "For how long (30)", 0 },
	{ "frequency", 'F', "HZ", 0, "Samples for each second of CPU time (99)", 0 },
	{ "work", OPTION_WORK, "SPEC", 0, "The unit of work: bytes (the default), calls:FUNCTION or file:PATH", 0 },
	{ "no-probe", OPTION_NO_PROBE, NULL, 0, "Do not measure the machines themselves afterwards", 0 },
	{ NULL, 0, NULL, 0, "Or what to fetch:", 2 },
	{ "fetch", OPTION_FETCH, "DIR", 0, "What 'record --rotate' has kept in DIR on each host; the last 5 minutes unless you give times", 0 },
	WINDOW_OPTIONS,
	{ NULL, 0, NULL, 0, "How:", 3 },
	{ "output", 'o', "DIR", 0, "Keep the recordings in DIR (" DEFAULT_FOLDER ")", 0 },
	{ "resume", OPTION_RESUME, NULL, 0, "Record only the hosts that have no whole recording there", 0 },
	{ "ssh-config", OPTION_SSH_CONFIG, "FILE", 0, "Use FILE in place of ~/.ssh/config", 0 },
	{ "parallel", OPTION_PARALLEL, "N", 0, "Work with at most N hosts at once (128); more are recorded in batches", 0 },
	{ "timeout", OPTION_TIMEOUT, "SECONDS", 0, "Give up a host that is silent for that long (15)", 0 },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "Of the diagnosis: text (the default), json or html", 0 },
	{ "log-dir", OPTION_LOG_DIR, "DIR", 0, "Write logs of each step on each host in DIR", 0 },
	{},
};
/* clang-format on */

static const char help[] =
	"Record the same window on many hosts over ssh, and name the slow one and the cause. The hosts need only root, or sudo without a password. "
	"The status is 3 if only some of them failed.\v"
	"Examples:\n"
	"  ebprof fleet --hosts consumers.txt --comm java -d 30 -o run/\n"
	"  ebprof fleet --hosts consumers.txt --comm java -d 30 -o run/ --resume\n"
	"  ebprof fleet --hosts consumers.txt --fetch /var/lib/ebprof --from 03:00 --to 03:05";

/* Joined by =, a value cannot be taken for an option. */
static void pass_on(struct fleet_arguments *args, const struct argp_state *state, const char *flag,
		    const char *value)
{
	AUTO_FREE char *word =
		value ? alloc_printf("--%s=%s", flag, value) : alloc_printf("--%s", flag);

	buffer_put(&args->plan.arguments, word, strlen(word) + 1);
	if (value && !*value)
		usage_error(state, "--%s was given nothing", flag);
	if (args->plan.arguments.count > MAX_MESSAGE_BYTES / 2)
		usage_error(state, "--%s is too long", flag);
}

static uint64_t parse_some_time_ns(const struct argp_state *state, const char *flag,
				   const char *text)
{
	uint64_t time_ns = parse_time_ns(state, flag, text);

	if (!time_ns)
		usage_error(state, "%s must be more than 0", flag);
	return time_ns;
}

static error_t parse_record_option(int key, char *text, struct argp_state *state)
{
	struct fleet_arguments *args = state->input;

	switch (key) {
	case OPTION_COMM:
	case OPTION_CGROUP:
		args->targets++;
		*(key == OPTION_COMM ? &args->settings.comm : &args->settings.cgroup) = text;
		pass_on(args, state, key == OPTION_COMM ? "comm" : "cgroup", text);
		break;
	case OPTION_CONTAINER:
	case OPTION_UNIT:
		args->targets++;
		*(key == OPTION_UNIT ? &args->settings.unit : &args->settings.container) = text;
		pass_on(args, state, key == OPTION_UNIT ? "unit" : "container", text);
		break;
	case OPTION_FETCH:
		args->fetched = text;
		break;
	case 'd':
		args->plan.duration_ns = parse_some_time_ns(state, "-d", text);
		args->settings.duration_ns = args->plan.duration_ns;
		pass_on(args, state, "duration", text);
		break;
	case 'F':
		args->settings.rate_hz = parse_count(state, "-F", text, 1, TIMERS_MAX_RATE_HZ);
		pass_on(args, state, "frequency", text);
		break;
	case OPTION_WORK:
		args->settings.work = parse_work(state, text).text;
		pass_on(args, state, "work", text);
		break;
	case OPTION_NO_PROBE:
		args->has_no_probes = true;
		break;
	default:
		return parse_window(key, text, state, &args->window);
	}
	return 0;
}

static void parse_hosts(struct fleet_arguments *args, const struct argp_state *state,
			const char *text)
{
	size_t first = args->hosts.list.count;
	struct error err;

	if (hosts_load(&args->hosts, text, &err))
		usage_error(state, "%s", err.message);
	if (args->hosts.list.count > first && !hosts_is_file(text) && !strpbrk(text, "@:") &&
	    text_equal(text, args->hosts.list.items[first].name))
		vec_push(&args->lone_hosts, first);
}

/* One word may be a host, or a file that is missing. */
static void check_lone_hosts(const struct fleet_arguments *args, const struct argp_state *state)
{
	vec_each (index, &args->lone_hosts) {
		const struct host *host = &args->hosts.list.items[*index];

		if (ssh_cannot_find(host, args->plan.ssh_config))
			usage_error(
				state,
				"--hosts %s: there is no such file here, and no such host in the ssh config or the DNS; give the file's path, or check the spelling",
				host->name);
	}
}

/* The hosts' time zones may differ from this one, so clock times go to them in UTC. */
static void ask_for_periods(struct fleet_arguments *args, const struct argp_state *state)
{
	const char *from = args->window.from
				   ?: args->window.to ? ""
						      : USUAL_WINDOW,
		   *to = args->window.to ?: "";
	struct window window;

	instant_parse(from, &window.from);
	instant_parse(to, &window.to);
	if (window.to.kind == TIME_OF_DAY && window.from.kind && window.from.kind < TIME_OF_DAY)
		usage_error(state, "if --to is a time of day, --from must be a clock time too");

	struct interval_ns clock =
		window_resolve(&window, (struct interval_ns){ 0, clock_ns(CLOCK_REALTIME) });
	AUTO_FREE char *path =
		alloc_printf("%s@%s..%s", args->fetched,
			     window.from.kind >= TIME_OF_DAY ? utc_text(clock.from).text : from,
			     window.to.kind >= TIME_OF_DAY ? utc_text(clock.to).text : to);

	pass_on(args, state, "fetch", path);
	args->plan.duration_ns = MAX_FETCH_NS;
	args->has_no_probes = true;
}

static void finish_arguments(struct fleet_arguments *args, struct argp_state *state)
{
	if (!args->hosts.list.count)
		usage_error(state, "name the hosts with --hosts FILE or --hosts a,b,c");
	if (args->fetched ? args->plan.arguments.count : args->window.from || args->window.to)
		usage_error(
			state,
			"--fetch takes what is already recorded, so --from and --to go with it, and a target, -d, -F and --work do not");
	if (!args->fetched && args->targets != 1)
		usage_error(
			state,
			"name what to record with one of --comm NAME, --cgroup PATH, --container NAME and --unit NAME");
	if (args->plan.ssh_config && access(args->plan.ssh_config, R_OK))
		usage_error(state, "cannot read --ssh-config %s: %m", args->plan.ssh_config);
	check_lone_hosts(args, state);
	if (args->fetched)
		ask_for_periods(args, state);
	if (!args->plan.duration_ns)
		parse_record_option('d', "30", state);
	if (!args->has_no_probes)
		pass_on(args, state, "probe", NULL);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct fleet_arguments *args = state->input;

	switch (key) {
	case OPTION_HOSTS:
		parse_hosts(args, state, text);
		break;
	case 'o':
		args->folder = text;
		break;
	case OPTION_RESUME:
		args->resumes = true;
		break;
	case OPTION_LOG_DIR:
		args->log_folder = parse_log_folder(state, text);
		break;
	case OPTION_SSH_CONFIG:
		args->plan.ssh_config = text;
		break;
	case OPTION_PARALLEL:
		args->parallel = parse_count(state, "--parallel", text, 1, MAX_PARALLEL);
		break;
	case OPTION_TIMEOUT:
		args->plan.timeout_ns = parse_some_time_ns(state, "--timeout", text);
		break;
	case OPTION_FORMAT:
		args->format = parse_choice(state, "--format", text, diagnosis_formats,
					    sizeof(*args->format));
		break;
	case ARGP_KEY_ARG:
		usage_error(state, "'%s' belongs to no option; separate hosts with commas", text);
	case ARGP_KEY_END:
		finish_arguments(args, state);
		break;
	default:
		return parse_record_option(key, text, state);
	}
	return 0;
}

void fleet_parse(int argc, char **argv, struct fleet_arguments *args)
{
	const struct argp parser = { options, parse_option, NULL, help,
				     .children = common_options };

	*args = (struct fleet_arguments){
		.folder = DEFAULT_FOLDER,
		.format = diagnosis_formats,
		.parallel = DEFAULT_PARALLEL,
		.settings = { .rate_hz = ATTACH_RATE_HZ, .work = DEFAULT_WORK.text },
		.plan = { .timeout_ns = 15 * NS_PER_S, .folder = -1 },
	};
	parse_arguments(&parser, argc, argv, args);
}

void fleet_arguments_release(struct fleet_arguments *args)
{
	hosts_release(&args->hosts);
	vec_free(&args->lone_hosts);
	intern_free(&args->warned);
	vec_free(&args->plan.arguments);
	program_release_all(args->plan.programs);
	cleanup_fd(&args->plan.folder);
}
