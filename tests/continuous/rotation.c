/* record --rotate, and the commands that read its folder. */
#include <signal.h>

#include "support/java.h"
#include "support/scripts.h"

#define ROTATE "--rotate 0.5 -F 499 -o kept "

SCRATCH_SUITE(rotation);

static long file_count(void)
{
	return strtol(must("ls kept/ebprof-2*.data | wc -l").out, NULL, 10);
}

static struct result stop(struct job recorder)
{
	kill(recorder.pid, SIGINT);

	struct result result = finish(recorder);

	cr_assert_eq(result.status, 0, "%s", result.err);
	return result;
}

static void await_newest(const char *function)
{
	await(fmt("ebprof report --format folded $(ls kept/* | tail -n 1) | grep -q %s", function));
}

Test(rotation, each_file_stands_alone_and_no_sample_falls_between)
{
	/* The share of a periodic program's function strays too far in only 1,000 samples. */
	const char *said = must("ebprof record " ROTATE "-F 1999 shares 2").err;
	double kept = 0, parsing_s = 0;

	cr_assert_geq(file_count(), 4);
	each_line (file, must("ls kept/*").out) {
		must(fmt("cp %s ebprof.data && ebprof dump --verify ebprof.data", file));

		json_t *report = report_json("");

		kept += number_at(report, "samples.kept");
		parsing_s += amount_of(report, "parse", "total");
		if (weight_matching(report_folded(""), "checksum"))
			assert_stacks(report_folded(""), "checksum", 100, FROM_MAIN);
	}
	assert_has(said, fmt("%.0f samples kept, 0 lost", kept));

	json_t *whole = report_json("kept");

	cr_assert_eq(number_at(whole, "samples.kept"), kept);
	assert_time_near(number_at(whole, "total"), 2, 0.1);
	cr_assert_gt(parsing_s, 1);
	assert_time_near(amount_of(whole, "parse", "total"), parsing_s, 0.001);
	assert_near(percent_of(whole, "parse", "total"), 70, 6);
}

Test(rotation, a_wait_is_in_every_period_that_it_spans)
{
	must("ebprof record " ROTATE "waits 3");

	/* By then a snapshot has found every wait that got no stack as it began. */
	json_t *middle = report_json("--view wall $(ls kept/* | sed -n 5p)");

	assert_time_near(amount_of(middle, "take_lock", "total"), number_at(middle, "duration_s"),
			 0.05);
	assert_time_near(amount_of(report_json("--view wall kept"), "take_lock", "total"), 3, 0.15);
}

Test(rotation, a_deadlock_is_in_a_later_period)
{
	must("ebprof record " ROTATE "-d 2.2 locks deadlock 2.5");
	assert_has(must("ebprof report $(ls kept/* | sed -n 4p)").out, "eadlock");
}

Test(rotation, a_sleeping_thread_writes_nothing_within_a_period)
{
	struct job crowd = start("crowd 200 200 asleep");

	await(fmt("grep -q 'Threads:.201' /proc/%d/status", crowd.pid));
	must(fmt("ebprof record --rotate 3 -d 6.2 -o kept -p %d", crowd.pid));
	assert_between(
		strtod(must("ebprof dump $(ls kept/* | sed -n 2p) | grep -cE ' (states|wait|parked) '")
			       .out,
		       NULL),
		200, 2 * 201 + 10);
	assert_near(number_at(report_json("--view wall kept"), "total"), 201 * 6.2, 201 * 0.3);
}

Test(rotation, only_its_own_files_are_deleted)
{
	must("ebprof record " ROTATE "--node other true && ebprof record -o kept/mine.data true");
	must("echo notes >kept/ebprof-20200101T000000.000Z.data && ln -s mine.data kept/ebprof-20200102T000000.000Z.data");

	const char *others = must("echo kept/*").out;

	must("ebprof record " ROTATE "true && ebprof record " ROTATE "--keep 2 sleep 2");
	must(fmt("ls %s", others));
	cr_assert_eq(file_count(), 3 + 2);
}

Test(rotation, a_restart_carries_on_after_a_kill)
{
	const char *arguments = fmt("--rotate 60 -F 499 -o kept -p %d", start("shares 200").pid);
	struct job first = start_recorder(arguments);

	assert_fails(fmt("ebprof record %s", arguments), 1, "another recorder is writing");
	await_newest("checksum");
	kill(first.pid, SIGKILL);
	finish(first);

	double before = number_at(report_json("kept"), "samples.kept");

	cr_assert_gt(before, 0);
	must(fmt("ebprof record -d 0.5 %s", arguments));
	cr_assert_eq(file_count(), 2);
	cr_assert_eq(number_at(report_json("kept"), "samples.kept"),
		     before + number_at(report_json("$(ls kept/* | tail -n 1)"), "samples.kept"));
}

Test(rotation, a_service_is_followed_across_restarts)
{
	const char *name = fmt("svc%d", getpid());
	struct job recorder = start(fmt("ebprof record " ROTATE "--comm %s", name));

	await(fmt("grep -q 'Waiting for it' %s", recorder.err_path));
	must(fmt("mkdir old new && cp $(which shares) old/%s && cp $(which maze) new/%s", name,
		 name));

	struct job old = start(fmt("old/%s 200", name));

	await_newest("checksum");
	kill(old.pid, SIGKILL);
	finish(old);
	start(fmt("new/%s 200", name));
	await("ebprof report --format folded kept | grep -v 'parse\\|compress' | grep -q ';main;.*;.*;.*;.*;.*;'");
	stop(recorder);
	cr_assert_eq(json_array_size(json_at(report_json("kept"), "processes")), 2);
}

Test(rotation, it_goes_on_once_a_full_disk_has_room)
{
	must("mkdir kept && mount -t tmpfs -o size=1m none kept");
	defer("umount -l kept");

	struct job recorder = start_recorder(fmt(ROTATE "-p %d", start("shares 200").pid));

	await("test $(ls kept | wc -l) -ge 2");

	const char *oldest = must("ls kept/* | head -n 1").out;

	run("cat /dev/zero >kept/a-filler");
	await(fmt("grep -q 'No space left' %s", recorder.err_path));
	must("rm kept/a-filler");
	await(fmt("grep -q 'can be written again' %s", recorder.err_path));
	await_newest("checksum");
	stop(recorder);
	assert_has(report_folded(oldest), "checksum");
	assert_stacks(report_folded("kept"), "checksum", 100, FROM_MAIN);
}

Test(rotation, a_folder_that_is_removed_is_made_again)
{
	struct job recorder = start_recorder(fmt(ROTATE "-p %d", start("shares 200").pid));

	await("rm -r kept");
	await_newest("checksum");
	assert_has(stop(recorder).err, "kept was removed");
}

/* The recorder forgets what it knows of code now and then, and here it does so at every period. */
static void check_renewal(const char *command, const char *function)
{
	struct job target = start(command);

	await(fmt("test $(cut -d' ' -f14 /proc/%d/stat) -gt 50", target.pid));
	must(fmt("rm -rf kept && EBPROF_RENEW_ALWAYS=1 ebprof record " ROTATE "-d 1.9 -p %d",
		 target.pid));
	kill(target.pid, SIGKILL);
	finish(target);
	assert_stacks(report_folded("$(ls kept/* | sed 1d)"), ".", 80, function);
}

Test(rotation, names_outlast_the_renewal_of_tables)
{
	compile_work();
	check_renewal(work_command(DEFAULT_JDK, "", 200), "Work\\.main");
	check_renewal("node -e 'function spin() { for (let x;;) x = JSON.stringify([1]) } spin()'",
		      ";spin");
	check_renewal("ruby -e 'def spin; loop { 1.to_s }; end; spin'", "spin");
	check_renewal("python3 -c 'def spin():\n while 1: str(1)\nspin()'", ";spin");
	check_renewal("php -r 'function spin() { for (;;) array_map(\"abs\", [1]); } spin();'",
		      ";spin");
}

static const char *clock_time(double unix_s, const char *format)
{
	return must(fmt("date -d @%.0f +%s", unix_s, format)).out;
}

Test(rotation, readers_take_the_folder_and_clock_times)
{
	setenv("TZ", "Asia/Kolkata", 1);
	must("ebprof record " ROTATE
	     "sh -c 'timeout 2.5 shares 9; date +%s.%N >then; timeout 2.5 maze 9; true'");

	double then_s = strtod(must("cat then").out, NULL);
	const char *before = clock_time(then_s - 1.2, "%T"),
		   *after = clock_time(then_s + 1.2, "%FT%T");

	assert_stacks(report_folded(fmt("--to %s kept", before)), "^(shares|maze);", 100,
		      "^shares;");
	assert_stacks(report_folded(fmt("--from %s kept", after)), "^(shares|maze);", 100,
		      "^maze;");
	assert_stacks(report_folded("--from -1s kept"), "^(shares|maze);", 100, "^maze;");
	assert_has(must(fmt("ebprof compare kept@..%s kept@%s..", before, after)).out, "checksum");
	assert_has(must(fmt("ebprof timeline --from %s kept", after)).out, "target.cpu");
	assert_fails("ebprof report --from 2001-01-01T00:00 --to 2001-01-01T01:00 kept", 1,
		     "nothing was recorded");
	assert_fails("ebprof report --from 25:61 kept", 2, "03:00");
	assert_fails("ebprof report --from 2026-02-31T03:00 kept", 2, "03:00");
	assert_fails(fmt("ebprof report --from %s kept", clock_time(then_s + 600, "%T")), 1,
		     "nothing was recorded");
	assert_fails(fmt("ebprof report --to %s kept", clock_time(then_s - 600, "%T")), 1,
		     "nothing was recorded");
	assert_fails(
		fmt("ebprof report --from %s --to %s kept", clock_time(then_s + 1, "%T"), before),
		1, "--to must be later");
	assert_has(report_folded(fmt("--from %s --to %s kept", clock_time(then_s - 600, "%T"),
				     clock_time(then_s + 600, "%T"))),
		   "maze");
}
