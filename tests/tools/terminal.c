/* Progress appears on a terminal, and nowhere else. */
#include "support/shell.h"

SCRATCH_SUITE(terminal);

Test(terminal, progress)
{
	const char *command = fmt("ebprof record -d 0.6 -p %d", start("shares 200").pid);

	assert_has(must(fmt("script -qec '%s' /dev/null", command)).out, "\r0.");
	assert_lacks(must(command).err, "\r");
}
