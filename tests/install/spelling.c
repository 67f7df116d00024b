/* A misspelt command, flag or choice is wrong usage, and ebprof says what was meant. */
#include "support/shell.h"

SCRATCH_SUITE(spelling);

static void assert_means(const char *arguments, const char *meant)
{
	assert_fails(fmt("ebprof %s", arguments), 2, fmt("did you mean %s?", meant));
}

static void assert_no_guess(const char *arguments, const char *cause)
{
	const char *command = fmt("ebprof %s", arguments);

	assert_fails(command, 2, cause);
	assert_lacks(run(command).err, "did you mean");
}

Test(spelling, commands)
{
	assert_means("recrod", "record");
	assert_means("REPORT", "report");
	assert_means("diag", "diagnose");
	assert_means("help flete", "fleet");
	assert_means("--verison", "--version");
	assert_no_guess("frobnicate", "'ebprof --help' lists them");
	assert_no_guess("agnet", "no command");
	assert_no_guess("''", "no command");
	assert_no_guess("$(seq -s x 200)", "no command");
}

Test(spelling, flags)
{
	assert_means("record --cpuonly true", "--cpu-only");
	assert_means("record -d 1 --cpu_only", "--cpu-only");
	assert_means("record --probe -cpu-only", "--cpu-only");
	assert_means("report --fromat=json", "--format");
	assert_means("diagnose --verbsoe", "--verbose");
	assert_no_guess("record --frobnicate", "Try 'ebprof record --help'");
	assert_no_guess("record -Z", "invalid option");
	assert_no_guess("report --format", "requires an argument");
	assert_no_guess("record --cpu-only=1", "doesn't allow an argument");
}

Test(spelling, choices)
{
	assert_means("report --format jsno", "json");
	assert_means("report --view mem", "memory");
	assert_means("report --view waits", "wait");
	assert_no_guess("report --view nonsense", "cpu, wall, wait, io, memory");
}
