#include "cli/target_options.h"

#include "base/text.h"
#include "cli/cli.h"

enum {
	OPTION_COMM = FIRST_OWN_OPTION,
	OPTION_TREE,
	OPTION_CGROUP,
	OPTION_CONTAINER,
	OPTION_UNIT,
};

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to record (one of these, or a command):", 1 },
	{ "pid", 'p', "PID[,PID...]", 0, "Running processes: all their threads, and children started from now on", 0 },
	{ "comm", OPTION_COMM, "NAME", 0, "Every process that has the name now, as with -p", 0 },
	{ "tree", OPTION_TREE, NULL, 0, "With -p or --comm, also the descendants that they already have, such as a server's workers", 0 },
	{ "cgroup", OPTION_CGROUP, "PATH", 0, "Whatever runs in a cgroup or below it", 0 },
	{ "container", OPTION_CONTAINER, "NAME|ID", 0, "Whatever runs in a container of Docker, containerd, Podman or CRI-O", 0 },
	{ "unit", OPTION_UNIT, "NAME", 0, "Whatever runs in a unit of systemd", 0 },
	{ "all", 'a', NULL, 0, "The whole machine", 0 },
	{},
};
/* clang-format on */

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

static void finish_arguments(const struct target_arguments *args, const struct argp_state *state)
{
	int targets = !!args->pids.count + !!args->comm + !!args->cgroup + args->machine +
		      !!args->container + !!args->unit + !!args->command;
	uint64_t number;

	if (!targets)
		usage_error(
			state,
			"name what to record: -p PID, --comm NAME, --cgroup PATH, --container NAME, --unit NAME, -a, or a command");
	if (args->pids.count && args->command && text_to_u64(args->command[0], &number))
		usage_error(state, "separate PIDs with commas, as in -p %d,%s", args->pids.items[0],
			    args->command[0]);
	if (targets > 1)
		usage_error(
			state,
			"name only one of -p, --comm, --cgroup, --container, --unit, -a and a command; -d sets how long to record");
	if (args->has_tree && !args->pids.count && !args->comm)
		usage_error(
			state,
			"--tree is for -p and --comm; any other target has its descendants already");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct target_arguments *args = state->input;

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
	case OPTION_CONTAINER:
	case OPTION_UNIT:
		if (!*text)
			usage_error(state, "--%s needs a name",
				    key == OPTION_UNIT ? "unit" : "container");
		*(key == OPTION_UNIT ? &args->unit : &args->container) = text;
		break;
	case ARGP_KEY_ARG: /* all the rest is the command's */
		args->command = &state->argv[state->next - 1];
		state->next = state->argc;
		break;
	case ARGP_KEY_END:
		finish_arguments(args, state);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp parser = { options, parse_option, .children = common_options };

const struct argp_child target_options[] = { { .argp = &parser }, {} };

int target_find(const struct target_arguments *args, pid_t command, struct target *target,
		struct error *err)
{
	if (args->pids.count)
		return target_of_pids(target, &args->pids, args->has_tree, err);
	if (args->comm)
		return target_of_name(target, args->comm, args->has_tree, err);
	if (args->cgroup)
		return target_of_cgroup(target, args->cgroup, err);
	if (args->container)
		return target_of_workload(target, WORKLOAD_CONTAINER, args->container, err);
	if (args->unit)
		return target_of_workload(target, WORKLOAD_UNIT, args->unit, err);
	if (args->command)
		return target_of_command(target, command, args->command, err);
	target_of_machine(target);
	return 0;
}
