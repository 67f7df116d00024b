/* The recorder itself, under ASan and UBSan and then under TSan, on each kind of target and event.
 */
#include "support/cgroup.h"
#include "support/java.h"

SCRATCH_SUITE(sanitizers);

/* GCC 12's TSan cannot start where addresses are as random as on recent kernels. */
static const char *const builds[] = { "ebprof-asan", "setarch -R ebprof-tsan" };

static void assert_clean(struct result result)
{
	assert_lacks(result.err, "Sanitizer");
	assert_lacks(result.err, "runtime error");
	cr_assert_eq(result.status, 0, "%s", result.err);
}

/* Each build must end cleanly, and with a stack that matches in that view. */
static void check(const char *arguments, const char *view, const char *pattern)
{
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		assert_clean(run(fmt("%s record %s", builds[i], arguments)));
		cr_assert_gt(weight_matching(report_folded(fmt("--view %s", view)), pattern), 0,
			     "%s record %s has no %s", builds[i], arguments, pattern);
	}
}

Test(sanitizers, hard_stacks)
{
	check("sh -c 'for shape in signal-stack null coroutine vdso; do stacks $shape; done; stacks deep 3000; stacks wide 40'",
	      "cpu", "truncated.*untouched;leaf");
}

Test(sanitizers, processes_that_come_and_go)
{
	check("sh -c 'family exec 50 0.002; family thread 50 0.002; uring random'", "cpu", ";job");
}

Test(sanitizers, waits_disks_and_memory)
{
	check("--log-dir logs sh -c 'waits 0.7; bounce 0.5; uring file'", "wait", ";take_lock;");
}

Test(sanitizers, the_heap)
{
	check("--heap sh -c 'allocs; leaky 0.6 50e6 200e6 1024 100'", "alloc", ";churn");
}

Test(sanitizers, a_running_target)
{
	struct job sleeper = start("stacks coroutine 5 asleep"), busy = start("shares 200");

	await(fmt("grep -q nanosleep /proc/%d/wchan", sleeper.pid));
	check(fmt("-d 1.2 -p %d,%d --probe", sleeper.pid, busy.pid), "wait", ";leaf;sleep");
}

Test(sanitizers, a_cgroup)
{
	const char *folder = make_cgroup("");

	start(in_cgroup(folder, "shares 200"));
	check(fmt("-d 1 --cgroup %s", folder), "cpu", ";checksum");
}

Test(sanitizers, without_bpf)
{
	check("--backend perf sh -c 'shares 0.3; family exec 20 0.005'", "cpu", ";checksum");
}

Test(sanitizers, counted_calls_and_work)
{
	must("echo 1,000 >count");
	check("--calls 'p?ng' --calls tiny --work calls:leaf called hot", "cpu", ";leaf");
	check("--work file:count shares 0.7", "cpu", ";checksum");
}

Test(sanitizers, dwarf_long_names_and_moved_code)
{
	must("g++ -O2 -g -DCOLUMNS=100 $SOURCES/templates.cc -o long && g++ -O2 -g $SOURCES/throws.cc -o throws && gcc -O2 -g -D_GNU_SOURCE $SOURCES/moved.c -o moved");
	check("sh -c './long; ./throws; ./moved overwrite 1'", "cpu", "middle;leaf;burn");
}

Test(sanitizers, python_and_go)
{
	must("GOCACHE=$PWD/cache GOPROXY=off go build -o work $SOURCES/work.go");
	check("/usr/bin/python3 $SOURCES/work.py", "wait", ";größe");
	check("./work", "cpu", ";main.inGo");
}

/* They are attached to, since a slow recorder would find their names gone with them. */
Test(sanitizers, node_ruby_and_php)
{
	static const char *const cases[][2] = {
		{ "node $SOURCES/work.js 200", ";consume" },
		{ "ruby --yjit --yjit-exec-mem-size=16 $SOURCES/work.rb 200", ";Parser#step" },
		{ "php -r 'function spin() { for (;;) array_map(\"abs\", [1]); } spin();'",
		  ";spin" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct job target = start(cases[i][0]);

		await(fmt("test $(cut -d' ' -f14 /proc/%d/stat) -gt 20", target.pid));
		check(fmt("-d 0.7 -p %d", target.pid), "cpu", cases[i][1]);
		must(fmt("kill %d", target.pid));
		finish(target);
	}
}

static void check_flipped(pid_t pid, const char *settings, int one_in)
{
	struct result recorder = run(fmt(
		"%s FLIP_ONE_IN=%d ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$(which libflips.so) ebprof-asan record -F 999 -d 0.7 -p %d",
		settings, one_in, pid));

	assert_clean(recorder);
	assert_has(recorder.err, "bits were flipped");
}

/* Then the JVM seems damaged: now and then, a bit of what is read from it is flipped. */
Test(sanitizers, java)
{
	compile_work();

	struct job target = start_work(work_command(DEFAULT_JDK, "-XX:+PerfDisableSharedMem", 200));

	check(fmt("-d 2 -p %d", target.pid), "cpu", "Work\\.");

	/* With its library's tables whole, the rest of the reader is reached. */
	const char *spared =
		must(fmt("awk -F '[- ]' '/libjvm.so/ { from = from ? from : $1; to = $2 } END { print \"SPARE_FROM=\" from, \"SPARE_TO=\" to }' /proc/%d/maps",
			 target.pid))
			.out;

	for (int one_in = 3; one_in <= 300; one_in *= 10) {
		check_flipped(target.pid, spared, one_in);
		check_flipped(target.pid, "", 3 * one_in);
	}
}

Test(sanitizers, periods)
{
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		assert_clean(run(fmt(
			"EBPROF_RENEW_ALWAYS=1 %s record --rotate 0.5 --keep 3 -o kept --metrics e.prom "
			"python3 -c 'import os; os.system(\"waits 1.2 & shares 1\")'",
			builds[i])));
		assert_clean(run(fmt("%s report --view wall --from -1s kept", builds[i])));
		assert_clean(run(fmt("%s top --interval 0.5 locks mutex 1", builds[i])));
	}
}

Test(sanitizers, doctor)
{
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++)
		assert_clean(run(fmt("%s doctor", builds[i])));
}
