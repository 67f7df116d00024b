#include "base/spelling.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/cli.h"

static const struct command_row {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary; /* NULL if it is not for users */
} commands[] = {
	{ "record", record_main, "Record a process, a command, a container or the whole machine" },
	{ "top", top_main, "Watch where the time goes now" },
	{ "report", report_main, "Print the profile of a recording" },
	{ "annotate", annotate_main, "Show the hot lines and instructions of a function" },
	{ "timeline", timeline_main, "Show the target, CPUs, disks, network and GPUs over time" },
	{ "compare", compare_main, "Show what changed between two nodes or two builds" },
	{ "diagnose", diagnose_main, "Name the slow node among many, and the cause" },
	{ "fleet", fleet_main, "Record many hosts over ssh, and diagnose them" },
	{ "dump", dump_main, "Print every record and step of a recording, or verify it" },
	{ "probe", probe_main, "Measure this machine's CPUs, memory and disk" },
	{ "doctor", doctor_main, "Check what works on this machine, and how to fix the rest" },
	{ "agent", agent_main, NULL },
};

static void print_usage(FILE *out)
{
	fputs("Usage: ebprof COMMAND [OPTION...]\n"
	      "Profiles unmodified programs on Linux.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].summary)
			fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fputs("\nTo begin:\n"
	      "  sudo ebprof record -p PID     (Ctrl-C ends it)\n"
	      "  ebprof report\n\n"
	      "'ebprof COMMAND --help' lists a command's options; 'ebprof --version' gives the version.\n",
	      out);
}

static int run_command(const char *name, int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (text_equal(name, commands[i].name)) {
			AUTO_FREE char *title = alloc_printf("ebprof %s", name);

			argv[0] = title;
			return commands[i].run(argc, argv);
		}
	}

	struct guess guess = { .word = name };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].summary)
			guess_offer(&guess, commands[i].name);
	guess_offer(&guess, "--help");
	guess_offer(&guess, "--version");
	if (guess.meant)
		say("there is no command '%s'; did you mean %s?", name, guess.meant);
	else
		say("there is no command '%s'; 'ebprof --help' lists them", name);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	reserve_standard_streams();
	messages_init();
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (text_equal(argv[1], "--version")) {
		puts("ebprof " EBPROF_VERSION);
		return EXIT_SUCCESS;
	}
	if (text_equal(argv[1], "help") && argc > 2)
		return run_command(argv[2], 2, (char *[]){ NULL, "--help", NULL });
	if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h") ||
	    text_equal(argv[1], "help")) {
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	return run_command(argv[1], argc - 1, argv + 1);
}
