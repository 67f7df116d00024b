/* Without BPF, ebprof still gives a true CPU profile, and says what is missing. */
#include <sys/syscall.h>

#include "support/confine.h"

SCRATCH_SUITE(fallback);

static void assert_falls_back(const char *command, const char *reason)
{
	const char *said = must(fmt("%s record ./shares 0.5", command)).err;

	assert_has(said, "recording only CPU samples");
	assert_has(said, reason);
	assert_profile_of_shares(0.5);
	assert_has(must("ebprof report").out, reason);
	assert_fails(fmt("%s record --backend bpf true", command), 125, reason);
}

Test(fallback, an_ordinary_user_profiles_their_own_command)
{
	share_at_paranoia_2("shares");
	assert_falls_back(AS_NOBODY "./ebprof", "with sudo");

	json_t *report = report_json("");

	assert_near(amount_of(report, "parse", "total") / amount_of(report, "checksum", "total"),
		    0.7, 0.08);
	cr_assert(json_is_null(json_at(report, "time_s.lock")));
	cr_assert(json_is_null(json_at(report, "recordings.0.work.input_bytes")));
	assert_fails("ebprof report --view wait", 1, "could not be recorded");
	assert_fails(AS_NOBODY "./ebprof record --calls parse ./shares", 125, "without BPF");
}

Test(fallback, time_in_the_kernel_is_not_zero)
{
	share_at_paranoia_2("shares");
	must(AS_NOBODY "./ebprof record dd if=/dev/zero of=/dev/null bs=16M count=100");
	cr_assert_gt(percent_of(report_json(""), "[kernel, not sampled]", "total"), 60);
	must("chmod 711 shares");
	assert_has(must(AS_NOBODY "./ebprof record sh -c './shares 0.6; true'").err,
		   "went unrecorded");
}

Test(fallback, on_a_kernel_with_no_btf)
{
	share_with_nobody("shares");
	assert_falls_back("confine btf -- ebprof", "CONFIG_DEBUG_INFO_BTF");
}

Test(fallback, in_a_container_that_forbids_bpf)
{
	share_with_nobody("shares");
	assert_falls_back(fmt("confine deny=%d -- ebprof", SYS_bpf), "seccomp");
	assert_fails(
		fmt("confine deny=%d deny=%d -- ebprof record true", SYS_bpf, SYS_perf_event_open),
		125, "--cap-add PERFMON");
}

Test(fallback, with_few_descriptors)
{
	share_with_nobody("shares");
	assert_falls_back(fmt("ulimit -n %ld; ebprof", 36 + 4 * sysconf(_SC_NPROCESSORS_CONF)),
			  "ulimit -n");
	for (int limit = 8; limit < 48; limit += 3) {
		struct result result = run(fmt("ulimit -n %d; ebprof record true", limit));
		const char *said = result.err;

		/* With some of these limits it can still record without BPF. */
		cr_assert(result.status == (strstr(said, "error: ") ? 125 : 0), "%d: %s",
			  result.status, said);
		assert_has(said, "ulimit -n");
		assert_lacks(said, "/sys");
		assert_lacks(said, "container");
	}
	assert_has(must("ulimit -f 8; ebprof record true").err, "ulimit -f");
	assert_lacks(must("ulimit -S -n 16; ebprof record true").err, "warning");
}

Test(fallback, attaches_on_a_kernel_that_lacks_recent_calls)
{
	struct job target = start("family thread 5 0.1 gate");
	struct job recorder =
		start(fmt("confine lack=%d lack=%d lack=%d -- ebprof record -F 499 -p %d", SYS_bpf,
			  SYS_pidfd_open, SYS_openat2, target.pid));

	await(fmt("grep -q Ctrl-C %s", recorder.err_path));
	must("touch gate");
	cr_assert_eq(finish(recorder).status, 0);
	assert_time_near(amount_of(report_json(""), "job", "total"), 0.5, 0.1);
}

Test(fallback, follows_forks_execs_and_names)
{
	must("ebprof record --backend perf sh -c 'family exec 10 0.03; stacks deep 500; stacks kernel'");

	const char *folded = report_folded("");

	assert_stacks(folded, ";job", 100, "^family;_start;.*;main;job");
	assert_stacks(folded, ";leaf(;|$)", 100, FROM_MAIN "(recurse;){500}leaf");
	assert_stacks(folded, "call_kernel;syscall;", 100, "^stacks;.*_\\[k\\]$");
	assert_stacks(folded, "", 100, "^(sh|family|stacks|.any thread.);");
	assert_between(weight_matching(folded, "truncated.;(_start|.?ld-linux)"), 0, 2);
}

Test(fallback, a_stack_beyond_the_copy_is_marked)
{
	must("ebprof record --backend perf stacks wide 15");
	assert_stacks(report_folded(""), ";leaf(;|$)", 100, "^stacks;\\[truncated\\];");
}

Test(fallback, what_it_misses_is_counted)
{
	/* It ends between two of the recorder's ticks, with less than four periods to add. */
	struct result brief = must("ebprof record --backend perf -F 10 family fork 125 0.01");
	double family_s = strtod(strchr(brief.out, ' '), NULL);

	assert_has(brief.err, "has no stack");
	assert_time_between(amount_of(report_json(""), "[not sampled]", "total"), 0.8 * family_s,
			    1.3 * family_s);

	struct job target = start("family fork 1 1 gate");
	struct job recorder = start_recorder(fmt("--backend perf -F 999 -p %d", target.pid));

	must(fmt("kill -STOP %d; touch gate", recorder.pid));
	cr_assert_eq(finish(target).status, 0);
	must(fmt("kill -CONT %d", recorder.pid));
	cr_assert_eq(finish(recorder).status, 0);

	json_t *report = report_json("");

	cr_assert_gt(number_at(report, "samples.lost"), 300);
	assert_near(number_at(report, "samples.lost") + number_at(report, "samples.kept"), 1000,
		    200);
}

Test(fallback, does_not_lock_step)
{
	must("ebprof record --backend perf -F 100 periodic 100 3");
	assert_near(percent_of(report_json(""), "early", "total"), 30, 15);
}

Test(fallback, another_users_process_is_refused)
{
	struct job target = start("sleep 200");

	share_with_nobody("");
	assert_fails(fmt(AS_NOBODY "./ebprof record -p %d", target.pid), 1, "belongs to user 0");
}
