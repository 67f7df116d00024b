/* Perf maps, and runtimes that ebprof cannot read. */
#include "support/report.h"

SCRATCH_SUITE(runtimes);

/* In a /tmp of its own, so that nothing is left in the real one. */
static const char *record_jit(const char *first_script, const char *second_script)
{
	must(fmt(
		"gcc -O2 $SOURCES/jit.c -o jit && cat >first <<'END' && cat >second <<'END'\n%s\nEND\n%s\nEND",
		first_script, second_script));
	return must("ebprof record unshare -m sh -c 'mount -t tmpfs tmpfs /tmp && exec ./jit first second'")
		.err;
}

Test(runtimes, a_later_line_of_a_map_replaces_an_earlier)
{
	record_jit(
		"printf '0x%s 0x10 old name;with \\033[1m all\\nnonsense\\n' $2 >/tmp/perf-$1.map",
		"echo $2 20 new >>/tmp/perf-$1.map");
	assert_time_near(amount_of(report_json(""), "old name;with \\x1b[1m all", "self"), 0.5,
			 0.12);
	assert_time_near(amount_of(report_json(""), "new", "self"), 0.5, 0.12);
	assert_stacks(report_folded(""), ";old name:with |;new(;|$)", 98, FROM_MAIN "(old|new)");
}

Test(runtimes, a_map_that_is_rewritten_or_replaced_is_read_anew)
{
	static const char *const ways[] = {
		"echo $2 10 second_name >/tmp/perf-$1.map",
		"echo $2 10 second_name >/tmp/x; mv /tmp/x /tmp/perf-$1.map"
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		record_jit("echo $2 10 first >/tmp/perf-$1.map", ways[i]);
		assert_time_near(amount_of(report_json(""), "second_name", "self"), 0.5, 0.12);
	}
}

Test(runtimes, a_map_written_late_names_earlier_samples)
{
	record_jit("true", "echo $2 10 late >/tmp/perf-$1.map");
	assert_time_near(amount_of(report_json(""), "late", "self"), 1, 0.1);
}

Test(runtimes, a_bad_map_costs_only_its_names)
{
	static const char *const cases[][2] = {
		{ "mkfifo /tmp/perf-$1.map", "not a regular file" },
		{ "echo $2 10 wrong >/tmp/x; ln -s x /tmp/perf-$1.map", "not a regular file" },
		{ "echo $2 10 wrong >/tmp/x; truncate -s 9G /tmp/x; mv /tmp/x /tmp/perf-$1.map",
		  "larger than 64 MiB" },
		{ "echo $2 10 wrong >/tmp/x; chown 65534 /tmp/x; mv /tmp/x /tmp/perf-$1.map",
		  "another user" },
		{ "echo $2 10 wrong >/tmp/x; touch -d yesterday /tmp/x; mv /tmp/x /tmp/perf-$1.map",
		  "wrote no perf map" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *said = record_jit(cases[i][0], "true");

		assert_has(said, cases[i][1]);
		assert_lacks(said, "Node");
		assert_time_near(amount_of(report_json(""), "[anonymous]", "self"), 1, 0.1);
	}
}

Test(runtimes, an_interpreter_that_cannot_be_read_gets_one_warning)
{
	static const char *const cases[][2] = {
		{ "Perl", "perl -e 'for (1..3000000) {}'" },
		{ "Lua", "lua5.4 -e 'for i = 1, 20000000 do end'" },
		{ "Tcl", "sh -c 'echo time {incr i} 500000 | tclsh'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *warning = fmt("runs %s code in an interpreter", cases[i][0]);
		const char *said = must(fmt("ebprof record %s", cases[i][1])).err;

		assert_has(said, warning);
		assert_lacks(strstr(said, warning) + strlen(warning), "warning");
		assert_has(must("ebprof report").out, warning);
	}
}

Test(runtimes, advice_names_only_a_runtime_that_the_target_has)
{
	assert_lacks(must("ebprof record node -e 'for (let i = 0; i < 1e8; i++);'").err, "warning");
	assert_has(must("ebprof record --backend perf ruby -e '2000000.times {}'").err,
		   "Ruby frames need BPF");
	assert_has(
		must("ebprof record --backend perf php -r 'for ($i = 0; $i < 9000000; $i++);'").err,
		"PHP frames need BPF");
	assert_has(must("ebprof record --backend perf /usr/bin/python3 -c 'sum(range(10**6))'").err,
		   "Python frames need BPF");
	assert_lacks(must("ebprof record --backend perf stacks deep 3000").err, "Python");
	assert_lacks(must("ebprof report").out, "Python");
}

/* Each program has the symbols by which its language is known, and a version from the future. */
Test(runtimes, an_unknown_version_gives_native_frames_and_a_note)
{
	static const char *const cases[][2] = {
		{ "const long Py_Version = 0x036300f0; char _PyRuntime[99] = { 1 };",
		  "Python frames need CPython 3.9 to 3.14" },
		{ "const int ruby_api_version[] = { 9, 1, 0 };",
		  "Ruby frames need Ruby 3.1 to 4.0" },
		{ "char executor_globals[999]; const char id[] = \"API420990101,NTS\"; void execute_ex(void) {}",
		  "PHP frames need PHP 8.2 to 8.5" },
		{ "int v8dbg_off_fp_function = -16, _ZN2v88internal7Version6major_E = 99;",
		  "JavaScript frames need Node 18" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		must(fmt("echo '%s __asm__(\".text; .skip 8192\");' >future.c", cases[i][0]));
		must("gcc -O2 -rdynamic future.c $SOURCES/native.c -o future && ebprof record ./future");
		assert_has(must("ebprof report").out, cases[i][1]);
		assert_time_near(amount_of(report_json(""), "outer", "total"), 0.15, 0.03);
	}
}
