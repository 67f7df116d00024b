#include "support/go.h"

#include "support/report.h"

#define FROM_GO_MAIN "^[^;]*;runtime.goexit;runtime.main;main.main;"
#define INTO_C       "main._Cfunc_through;runtime.cgocall;runtime.asmcgocall;"
#define FROM_C       "([^;]*;)+crosscall2;runtime.cgocallback;"

void check_hops(const char *program)
{
	must(fmt("ebprof record -F 1999 %s", program));

	const char *folded = report_folded("--no-inline");

	/* Go calls C, which calls Go, and so on twice. A thread that C has made calls Go too. */
	assert_stacks(folded, "main.main;.*main.calledBack", 100,
		      FROM_GO_MAIN INTO_C FROM_C ".*" INTO_C FROM_C ".*;main.calledBack");
	assert_stacks(folded, "main.calledBack", 35, FROM_GO_MAIN);
	assert_stacks(folded, "main.calledBack", 35,
		      "^[^;]*;[^r[][^;]*;" FROM_C ".*;main.calledBack");
	assert_stacks(folded, FROM_GO_MAIN INTO_C, 35, INTO_C ".*" INTO_C ".*" INTO_C);
	assert_stacks(folded, ";time.now", 99, "^[^;]*;[^[].*;time.Now;");
	assert_stacks(folded, ";runtime.readmemstats_m", 99,
		      FROM_GO_MAIN
		      "main.repeat;main.readStatistics;runtime.ReadMemStats;runtime.systemstack;");
	assert_stacks(folded, ";runtime.copystack", 90,
		      "^[^;]*;runtime.goexit;.*;runtime.morestack;runtime.newstack;");
	assert_stacks(folded, ";runtime.mcall;.*;runtime.schedule", 100,
		      "^[^;]*;\\[scheduler\\];runtime.mcall;");
	assert_stacks(folded, ";runtime.sigtramp", 70, FROM_GO_MAIN "main.repeat;main.raise;");
	assert_stacks(folded, "", 98, "^[^;]*;([^[]|\\[scheduler)");
}
