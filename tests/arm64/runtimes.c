/* Go and Debian's Java on arm64. Python, Ruby, PHP and Node are among the tests of every guest. */
#include "support/go.h"
#include "support/java.h"

SCRATCH_SUITE(runtimes);

#define JAVA "/usr/lib/jvm/java-[12][0-9]-*/bin/java -cp /opt -Djava.library.path=/opt "

Test(runtimes, go_with_c)
{
	must("ebprof record --calls main.consume work-go");

	const char *folded = report_folded("--no-inline");

	assert_stacks(folded, "inGo", 98,
		      "^work-go;runtime.goexit;runtime.main;main.main;main.consume;main.inGo");
	assert_stacks(
		folded, ";in_c", 98,
		"^work-go;runtime.goexit;runtime.main;main.main;main.consume;.*runtime.cgocall;runtime.asmcgocall;[^r]");
	assert_stacks(folded, "", 95, "^work-go;[^[]");
	cr_assert_eq(
		number_at(json_find(json_at(report_json(""), "functions"), "name", "main.consume"),
			  "calls"),
		1);
}

Test(runtimes, gos_changes_of_stack)
{
	check_hops("hops-go");
}

Test(runtimes, java)
{
	must("ebprof record -F 499 " JAVA "Work 2");
	assert_work_stacks();
	assert_stacks(report_folded(""), "", 98, "^java;[^[]");
}

Test(runtimes, virtual_threads)
{
	if (run("ls /usr/lib/jvm/java-21-*").status)
		cr_skip_test("this Java is too old for them; the other arm64 guest has Java 21");
	must("ebprof record -F 499 " JAVA "Virtual 3 30");
	assert_stacks(
		report_folded(""), ";Virtual.hot", 98,
		";call_stub;java.util.concurrent.ForkJoinWorkerThread.run;.*;Virtual.lambda\\$main\\$0;(Virtual.serve;){31}Virtual.hot");
}
