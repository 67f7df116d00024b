/* Ruby, unmodified. Debian's own version is among the tests of every guest. */
#include "support/report.h"
#include "support/scripts.h"

SCRATCH_SUITE(ruby);

static const char *const versions[] = { "3.2", "3.3", "3.4", "4.0" };

Test(ruby, every_version)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		check_ruby(runtime_program("ruby", versions[i]));
}

Test(ruby, with_yjit)
{
	check_ruby("ruby --yjit --yjit-exec-mem-size=16");
	check_ruby(fmt("%s --yjit", runtime_program("ruby", "3.4")));
	check_ruby(fmt("%s --yjit", runtime_program("ruby", "4.0")));
}

Test(ruby, that_was_asleep_in_a_container_before_the_recording)
{
	struct job target = start(
		"unshare -mpf --kill-child ruby -e 'def rest = sleep; File.write(\"ready\", \"\"); rest'");

	await("test -e ready");
	must(fmt("ebprof record -d 0.3 -p $(pgrep -P %d)", target.pid));
	assert_stacks(report_folded("--view wait"), "", 100, ";<main>;Object#rest;Kernel#sleep;");
}

/* One thread computes. The others need the GVL back after each read or sleep, or to take a mutex.
 */
Test(ruby, the_gvl_has_its_holders)
{
	const char *programs[] = { "ruby", runtime_program("ruby", "3.2"),
				   runtime_program("ruby", "4.0") };

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		must(fmt(
			"ebprof record %s --disable-gems -e 'def hog = loop {}; def nibble = loop { File.read(\"/dev/null\") }\n"
			"M = Mutex.new; def nap = loop { sleep 0.001 }; 2.times { Thread.new { loop { M.synchronize { sleep 0.02 } } } }\n"
			"sleep 0.1; Thread.new { hog }; Thread.new { nibble }; Thread.new { nap }; sleep 1.55'",
			programs[i]));
		/* Before 3.3 it can change hands with no wakeup. */
		assert_stacks(report_folded("--view holders"), "\\[GVL\\]", i < 2 ? 50 : 90,
			      ";Object#hog;");

		/* The main thread too must wait its turn, before it can end the others. */
		double lifetime_s = number_at(report_json(""), "duration_s") - 0.1;
		const char *waits = report_folded("--view wait");

		assert_time_between(weight_matching(waits, ";Object#nibble;.*\\[GVL\\]") / 1e6, 1,
				    lifetime_s);
		assert_time_between(weight_matching(waits, ";Object#nap;.*\\[GVL\\]") / 1e6, 1,
				    lifetime_s);
		assert_has(must("ebprof report").out, "for the GVL");
	}
}

/* Methods and top-level blocks are evaluated, run and collected, and the heap is compacted between.
 */
Test(ruby, a_reused_address_never_gives_another_functions_name)
{
	const char *programs[] = { "ruby", runtime_program("ruby", "3.4") };

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		must(fmt("ebprof record %s --disable-gems $SOURCES/jobs.rb", programs[i]));

		const char *folded = report_folded("-l");

		for (int job = 0; job < 4; job++) {
			const char *file = fmt("\\(file_%d.rb", job);

			assert_time_near(weight_matching(folded, file) / 1000, 0.2, 0.03);
			assert_stacks(folded, fmt("%s.*;Object#spin", file), 100,
				      fmt(";Job%d#job_%d %s", job, job, file));
		}
	}
}

/* Loading an extension pushes a frame that no call of the interpreter runs. */
Test(ruby, frames_keep_their_order_while_extensions_load)
{
	must("ebprof record -F 4999 ruby -e 'sleep 0.1; %w[openssl psych json date ripper bigdecimal socket].each { require _1 }'");
	assert_stacks(report_folded(""), ";<main>.*;Init_", 100, ";Kernel#require;[^<]*;Init_");
	cr_assert_eq(
		weight_matching(report_folded(""), "dlopen.*;(<top \\(required\\)>|\\[ruby\\])"),
		0);
	assert_lacks(report_folded("--only-mine"), "require");
}

Test(ruby, a_thread_is_idle_at_an_empty_queue_and_not_at_a_mutex)
{
	must("ebprof record ruby --disable-gems -e 'M = Mutex.new; def hold = M.synchronize { sleep 0.5 }; def want = M.synchronize {}\n"
	     "def idle = Mutex.new.synchronize { Queue.new.pop }; sleep 0.1; Thread.new { idle }\n"
	     "[Thread.new { hold }, Thread.new { sleep 0.1; want }].each(&:join)'");

	const char *busy = report_folded("--view wait --no-idle");

	assert_time_near(weight_matching(busy, ";Object#want;") / 1e6, 0.4, 0.05);
	assert_time_near(weight_matching(busy, ";Object#idle;") / 1e6, 0, 0.02);
}

Test(ruby, that_is_linked_but_never_run_gets_no_warning)
{
	must("gcc -O2 $SOURCES/native.c -Wl,--no-as-needed $(ldd /usr/bin/ruby | grep -o '/[^ ]*libruby[^ ]*') -o linked");
	assert_lacks(must("ebprof record -F 9999 ./linked").err, "warning");
}
