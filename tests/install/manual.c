/* The manual page, and the help that it is made from. */
#include "install/installed.h"

#define MAN "LC_ALL=C.UTF-8 man --warnings=w -l " INSTALLED "/share/man/man1/ebprof.1"

SCRATCH_SUITE(manual);

Test(manual, renders_without_warnings)
{
	install();

	struct result page = must("MANWIDTH=80 " MAN);

	cr_assert_str_empty(page.err);
	assert_lacks(page.out, "@COMMANDS@");
	assert_has(page.out, must("ebprof --version").out);
	each_line (section,
		   "SYNOPSIS\nDESCRIPTION\nEXIT STATUS\nENVIRONMENT\nFILES\nEXAMPLES\nSEE ALSO")
		assert_has(page.out, fmt("\n%s\n", section));
}

/* The flags come from --usage here, and from --help in the page. */
Test(manual, has_every_command_with_its_flags_and_examples)
{
	const char *commands = must(LIST_COMMANDS).out;

	install();
	must("MANWIDTH=200 " MAN " >page");
	assert_has(commands, "record\ntop\nreport\n");
	each_line (command, commands) {
		const char *section =
			must(fmt("awk '/^[A-Z]|^   [a-z]/ { on = /^OPTIONS|^   ebprof %s$/ } on' page",
				 command))
				.out;
		const char *flags =
			must(fmt("ebprof %s --usage >usage && grep -oE -- '--[a-z][a-z-]*' usage",
				 command))
				.out;
		const char *example = strstr(section, "Example");

		each_line (flag, flags)
			assert_has(section, fmt(" %s", flag));
		cr_assert(example, "%s has no example", command);
		assert_has(example, fmt("ebprof %s", command));
	}
}
