/* The stacks of JVMs that run with their default options, but for the one that a test is about. */
#include "support/java.h"

SCRATCH_SUITE(stacks);

static void record_work(int version, const char *options)
{
	assert_lacks(must(fmt("ebprof record %s", work_command(version, options, 1.5))).err,
		     "ebprof: warning");
	assert_work_stacks();
}

static void check_version(int version)
{
	compile_work();
	record_work(version, "");

	const char *lines = report_folded("-l --only-mine");

	assert_stacks(lines, "calledBack.*Work.hot", 100,
		      ";Work.calledBack \\(Work.java:27\\);Work.hot");
	assert_stacks(lines, "Work.consume.*Work.hot", 100,
		      "^java;Work.main \\(Work.java:68\\);Work.consume \\(Work.java:31\\);");
	assert_lacks(lines, "java.util.");
	assert_stacks(report_folded("--view memory"), "Work.litter", 99,
		      ";call_stub;Work.main;Work.litter");
	/* A compiled method stands for those that it has inlined. */
	cr_assert_lt(amount_of(report_json("--no-inline"), "Work.hot", "total") +
			     amount_of(report_json("--no-inline"), "Work.lambda$main$0", "total"),
		     amount_of(report_json(""), "Work.hot", "total") +
			     amount_of(report_json(""), "Work.lambda$main$0", "total"));
}

Test(stacks, of_java_8)
{
	check_version(8);
}

Test(stacks, of_java_11)
{
	check_version(11);
}

Test(stacks, of_the_distributions_java)
{
	check_version(DEFAULT_JDK);
}

Test(stacks, of_java_21)
{
	check_version(21);
}

Test(stacks, of_java_25)
{
	check_version(25);
}

Test(stacks, with_each_collector_and_compiler)
{
	static const struct {
		int version;
		const char *options;
	} cases[] = {
		{ 8, "-XX:+UseG1GC -Xint" },
		{ 11, "-XX:+UseParallelGC -XX:TieredStopAtLevel=1" },
		{ DEFAULT_JDK, "-XX:+UseZGC -XX:-TieredCompilation" },
		{ 21, "-XX:+UseSerialGC -XX:+PreserveFramePointer" },
		{ 25, "-XX:+UseZGC -XX:+UseCompactObjectHeaders" },
		{ 25, "-Xint -XX:-UseCompressedOops" },
	};

	compile_work();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		record_work(cases[i].version, cases[i].options);
		cr_assert(json_find(json_at(report_json(""), "threads"), "name",
				    "kafka-coordinator-heartbeat-thread"),
			  "no whole name with %s", cases[i].options);
	}
}

Test(stacks, without_bpf)
{
	compile_work();
	must(fmt("ebprof record --backend perf %s", work_command(DEFAULT_JDK, "", 1.5)));
	assert_work_stacks();
}

Test(stacks, of_code_that_is_thrown_away_while_it_runs)
{
	compile_java("Deoptimized.java");
	must("ebprof record java -XX:CompileCommand=exclude,Deoptimized::after Deoptimized 1.5");
	assert_stacks(
		report_folded(""), ";Deoptimized.after", 99,
		";call_stub;Deoptimized.main;Deoptimized.loop;Deoptimized\\$Shape.area;Deoptimized.after");
}

Test(stacks, of_virtual_threads)
{
	static const struct {
		int version;
		const char *options;
	} cases[] = { { 21, "" }, { 25, "" }, { 25, "-XX:+UseZGC -Xint" } };

	must(fmt("%s/bin/javac -d . $SOURCES/Virtual.java", jdk_home(21)));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		must(fmt("ebprof record %s/bin/java %s Virtual 1 30", jdk_home(cases[i].version),
			 cases[i].options));
		assert_stacks(
			report_folded("--from 0.5"), ";Virtual.hot", 98,
			";call_stub;java.util.concurrent.ForkJoinWorkerThread.run;.*;Virtual.lambda\\$main\\$0;(Virtual.serve;){31}Virtual.hot");
	}
	must(fmt("ebprof record --backend perf %s/bin/java Virtual 1 30", jdk_home(21)));
	cr_assert_gt(number_at(report_json(""), "samples.truncated_by.on_heap"), 100);
}

/* A real program, of which most runs for too short a time to be compiled twice. */
Test(stacks, of_javac)
{
	must(fmt("%s/bin/jar xf %s/src.zip java/util/regex java/util/concurrent java/util/stream",
		 jdk_home(8), jdk_home(8)));
	for (const int *version = (const int[]){ 8, 25, 0 }; *version; version++) {
		must(fmt(
			"mkdir -p out && ebprof record %s/bin/javac -source 8 -target 8 -bootclasspath %s/jre/lib/rt.jar -XDignore.symbol.file -nowarn -d out $(find java -name '*.java')",
			jdk_home(*version), jdk_home(8)));

		const char *folded = report_folded("");

		assert_stacks(folded, "com.sun.tools|unknown Java", 99, "^javac;[^[]");
		assert_stacks(folded, ";com.sun.tools.javac.comp.Attr.visitApply", 99,
			      ";com.sun.tools.javac.Main.main;.*JavaCompiler.compile;");
	}
}

/* The longer its classes live, the more of them must be named. */
Test(stacks, a_name_is_right_or_is_not_given)
{
	static const struct {
		int version, life_ms;
		const char *options;
	} cases[] = { { 8, 5, "" },
		      { DEFAULT_JDK, 5, "-XX:-UsePerfData" },
		      { 25, 5, "" },
		      { DEFAULT_JDK, 150, "" },
		      { 21, 150, "" } };

	compile_java("Churn.java TwinX.java");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		must(fmt("ebprof record %s/bin/java -XX:ReservedCodeCacheSize=32m %s Churn 2 %d",
			 jdk_home(cases[i].version), cases[i].options, cases[i].life_ms));

		const char *folded = report_folded("");

		cr_assert_str_empty(
			stacks_matching(folded, "from0.*Twin[12]|from1.*Twin[02]|from2.*Twin[01]"));
		if (cases[i].life_ms > 100)
			assert_stacks(folded, "Churn.run", 50, ";Twin[012].applyAsLong");
	}
}
