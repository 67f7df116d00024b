/* Lines are typed, tabs and all, into real shells on a terminal. */
#include "install/installed.h"

SCRATCH_SUITE(completion);

struct shell {
	const char *command, *setup;
};

static const struct shell bash = {
	"bash --norc --noprofile",
	". " INSTALLED "/share/bash-completion/completions/ebprof",
};

static const struct shell zsh = {
	"zsh -f",
	"fpath=($PWD/" INSTALLED
	"/share/zsh/site-functions $fpath); autoload compinit; compinit -uD",
};

/* What is typed after "ebprof", and the arguments that it gets. An X shows where a word ended. */
struct line {
	const char *typed, *arguments;
};

static void assert_completes(const struct shell *shell, const struct line *lines, size_t count)
{
	FILE *keys = fopen("keys", "we");

	cr_assert(keys);
	fprintf(keys, "%s\nebprof() { printf '<%%s>' \"$@\"; echo; } >>got\n", shell->setup);
	for (size_t i = 0; i < count; i++)
		fprintf(keys, "ebprof %s\n", lines[i].typed);
	fputs("exit\n", keys);
	fclose(keys);
	install();

	const char *screen =
		must(fmt("HOME=$PWD TERM=dumb INPUTRC=/dev/null script -qec '%s' /dev/null <keys",
			 shell->command))
			.out;
	size_t seen = 0;

	each_line (got, must("cat got").out) {
		cr_assert_lt(seen, count);
		cr_expect_str_eq(got, lines[seen].arguments, "'%s' became %s", lines[seen].typed,
				 got);
		seen++;
	}
	cr_assert_eq(seen, count, "%s", screen);
}

static pid_t start_named(const char *name)
{
	cr_assert(!symlink("/bin/sleep", name));

	pid_t pid = start(fmt("./%s 300", (char *)keep(shell_quoted(name)))).pid;

	await(fmt("grep -q ^zq /proc/%d/comm", pid));
	return pid;
}

static void check(const struct shell *shell)
{
	pid_t pid = start_named("zqplain");
	const struct line lines[] = {
		{ "rec\tX", "<record><X>" },
		{ "help time\t", "<help><timeline>" },
		{ "--vers\t", "<--version>" },
		{ "record --cpu-o\tX", "<record><--cpu-only><X>" },
		{ "record --backend pe\t", "<record><--backend><perf>" },
		{ "report --cpu-o\tX", "<report><--cpu-oX>" },
		{ "report --format fol\t", "<report><--format><folded>" },
		{ "report --format=pp\t", "<report><--format=pprof>" },
		{ "timeline --format fol\tX", "<timeline><--format><folX>" },
		{ "report -b --view mem\t", "<report><-b><--view><memory>" },
		{ "report some\t", "<report><some file.data>" },
		{ "record -o some\t", "<record><-o><some file.data>" },
		{ "record --output=some\t", "<record><--output=some file.data>" },
		{ "report --symbols sub\tX", "<report><--symbols><subfolder/X>" },
		{ "record --user nobod\t", "<record><--user><nobody>" },
		{ "record -d 1 -- sha256s\t", "<record><-d><1><--><sha256sum>" },
		{ "record sha256s\t", "<record><sha256sum>" },
		{ "record -- cat some\t", "<record><--><cat><some file.data>" },
		{ "record cat --cpu-o\tX", "<record><cat><--cpu-oX>" },
		{ fmt("record -p %d\tX", pid), fmt("<record><-p><%d><X>", pid) },
		{ fmt("record -p 1,%d\tX", pid), fmt("<record><-p><1,%d><X>", pid) },
		{ fmt("report -p %d\tX", pid), fmt("<report><-p><%dX>", pid) },
		{ "report -p some\t", "<report><-p><some file.data>" },
		{ "record --comm zqp\t", "<record><--comm><zqplain>" },
		{ "record --comm zqa\t", "<record><--comm><zqa$(>ran)>" },
		{ "record --comm=zqb\t", "<record><--comm=zqb`>ran` '*>" },
		{ "record --comm zqc:\t", "<record><--comm><zqc: server>" },
		{ "record --comm 'zqc\t", "<record><--comm><zqc: server>" },
	};

	start_named("zqa$(>ran)");
	start_named("zqb`>ran` '*");
	start_named("zqc: server");
	must("rm zq* && mkdir subfolder && touch subfile 'some file.data'");
	assert_completes(shell, lines, ARRAY_SIZE(lines));
	cr_assert(access("ran", F_OK), "the name of a process was run");
}

Test(completion, bash)
{
	check(&bash);
}

Test(completion, zsh)
{
	check(&zsh);
}
