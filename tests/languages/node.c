/* Node, unmodified. The installed version is among the tests of every guest. */
#include "support/report.h"
#include "support/scripts.h"

SCRATCH_SUITE(node);

Test(node, every_version)
{
	static const char *const versions[] = { "18", "20", "22", "24", "25", "26" };

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		check_node(runtime_program("node", versions[i]));
}

/* Most functions of a real program never get further, but a test's hot ones would at once. */
Test(node, interpreted_and_baseline_code_have_their_lines)
{
	static const char *const runs[][2] = {
		{ "18", "--no-opt --no-sparkplug" },
		{ "18", "--no-opt" },
		{ "22", "--no-opt --no-maglev" },
		{ "24", "--no-opt --no-maglev --no-sparkplug" },
		{ "26", "--no-opt --no-maglev" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		must(fmt("ebprof record %s %s $SOURCES/work.js 0.3",
			 runtime_program("node", runs[i][0]), runs[i][1]));
		assert_stacks(
			report_folded("-l --only-mine"), ";revive", 70,
			";consume \\(work.js:20\\);tokenise \\(work.js:13\\);hotLoop \\(work.js:6\\)");
	}
}

/* The callee is optimized, and leaves one of the interpreter's registers alone but not the other.
 */
Test(node, an_interpreted_caller_is_at_the_line_of_its_call)
{
	must("printf 'function spin(n) { let x = 0; for (let i = 0; i < n; i++) x = (x * 31 + i) %% 1000003; return x; }\\n"
	     "function busy() {\\n for (const stop = Date.now() + 400; Date.now() < stop;)\\n spin(3e6);\\n}\\nbusy()' >call.js");
	must(fmt("ebprof record %s call.js", runtime_program("node", "22")));
	assert_stacks(report_folded("-l"), ";spin", 100, ";busy \\(call.js:4\\);spin");
}

Test(node, an_inlined_call_can_be_merged_into_its_caller)
{
	must("ebprof record node $SOURCES/work.js 0.4");
	cr_assert_gt(amount_of(report_json(""), "hotLoop", "self"),
		     3 * amount_of(report_json("--no-inline"), "hotLoop", "self"));
}

/* Every collection is a full one, and moves all that it can: closures, functions, scripts and code.
 */
Test(node, names_stay_right_as_the_collector_moves_things)
{
	const char *programs[] = { "node", runtime_program("node", "24") };

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		must(fmt("ebprof record %s --expose-gc --stress-compaction $SOURCES/jobs.js",
			 programs[i]));

		const char *own = report_folded("-l --only-mine");

		for (int job = 0; job < 8; job++) {
			assert_stacks(own, fmt("(outer|inner)_%d.*;.*(outer|inner)", job), 100,
				      fmt(";outer_%d \\(file_%d.js:[0-9]\\);inner_%d \\(file_%d.js",
					  job, job, job, job));
			assert_time_between(weight_matching(own, fmt(";outer_%d", job)) / 1000,
					    0.04, 0.15);
		}
	}
}

Test(node, that_was_running_in_a_container_before_the_recording)
{
	struct job target = start("unshare -mpf --kill-child node $SOURCES/work.js 200");

	await(fmt("test $(cut -d' ' -f14 /proc/$(pgrep -P %d)/stat) -gt 30", target.pid));
	must(fmt("ebprof record -d 0.5 -p $(pgrep -P %d)", target.pid));
	assert_stacks(report_folded("--only-mine"), "", 95,
		      "^[^;]*;\\(top level\\);handle;revive;consume");
	cr_assert_eq(weight_matching(report_folded(""), NOT_WHOLE), 0);
}

Test(node, without_bpf)
{
	must("ebprof record --backend perf node $SOURCES/work.js 0.4");
	assert_stacks(report_folded(""), "JsonParse", 90, ";consume");
}

Test(node, a_child_has_its_parents_frames_until_its_exec)
{
	must("ebprof record -F 1999 node -e 'function launch() { require(\"child_process\").execFileSync(\"true\"); } setTimeout(() => { for (let i = 0; i < 150; i++) launch(); setTimeout(() => {}, 900); }, 300)'");
	assert_stacks(report_folded(""), ";uv__process_child_init", 80, ";launch;execFileSync;");
}

Test(node, the_initializers_of_a_class_are_not_named_after_it)
{
	static const char *const versions[] = { "18", "22", "24", "26" };

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		must(fmt(
			"ebprof record %s -e 'function spin() { for (const stop = Date.now() + 150; Date.now() < stop;); }\n"
			"spin(); class Square { side = spin(); static unit = spin(); static make() { spin(); new Square(); } } Square.make()'",
			runtime_program("node", versions[i])));
		assert_has(report_folded(""), ";make;Square;<class initializer>;spin");
		assert_has(report_folded(""), ";(top level);<class initializer>;spin");
	}
}
