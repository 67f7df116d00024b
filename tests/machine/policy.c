/* Settings of the whole machine that leave ebprof less to work with. */
#include <linux/bpf.h>
#include <signal.h>
#include <sys/syscall.h>

#include "support/cgroup.h"
#include "support/confine.h"

SCRATCH_SUITE(policy);

#define RATE_LIMIT "/proc/sys/kernel/perf_event_max_sample_rate"
#define PARANOIA   "/proc/sys/kernel/perf_event_paranoid"

Test(policy, a_low_limit_on_the_rate_is_obeyed)
{
	defer("echo 100000 >" RATE_LIMIT);
	must("echo 500 >" RATE_LIMIT);
	assert_has(must("ebprof record -F 999 shares 1").err, "sampling at 500 Hz");
	assert_profile_of_shares(1);
	assert_has(must("ebprof record --backend perf -F 400 sh -c 'echo 200 >" RATE_LIMIT
			"; sleep 1'")
			   .err,
		   "lowered its limit to 200");
}

Test(policy, paranoia_that_forbids_everything)
{
	share_with_nobody("");
	defer("echo 2 >" PARANOIA);
	assert_fails(AS_NOBODY "./ebprof record -a", 1, "perf_event_paranoid=0");
	must("echo 3 >" PARANOIA);
	assert_fails(AS_NOBODY "./ebprof record true", 125, "perf_event_paranoid=2");
	assert_check(doctor_json(AS_NOBODY "./ebprof", 1), "perf_event_paranoid", "paranoid=2");
}

Test(policy, the_machine_and_a_cgroup_without_bpf)
{
	const char *folder = make_cgroup("cpu");
	const char *const targets[] = { "-a", fmt("--cgroup %s", folder) };

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		struct job recorder =
			start_recorder(fmt("--backend perf -F 499 -d 200 %s", targets[i]));

		must(in_cgroup(folder, "shares 0.5"));
		must("family fork 1 0.2");
		kill(recorder.pid, SIGINT);
		cr_assert_eq(finish(recorder).status, 0);
		assert_profile_of_shares(0.5);
		cr_assert_eq(weight_matching(report_folded(""), "^family;.*;job") > 0, i == 0);
	}
}

static int count_bpf_programs(void)
{
	union bpf_attr next;
	int count = 0;

	memset(&next, 0, sizeof(next));
	for (; !syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &next, sizeof(next)); count++)
		next.start_id = next.next_id, next.next_id = 0;
	return count;
}

/* A probe is a breakpoint in the target's code. */
static const char *code_of(pid_t pid)
{
	return must(fmt("set -- $(grep -m1 r-xp /proc/%d/maps | tr - ' '); "
			"dd if=/proc/%d/mem bs=4096 skip=$((0x$1 / 4096)) count=1 | md5sum",
			pid, pid))
		.out;
}

Test(policy, a_killed_recorder_leaves_nothing)
{
	static const char *const moments[] = {
		"grep -q 'load BPF: begins' logs/run.log",
		"ls -l /proc/$recorder/fd | grep -q bpf-prog",
		"grep -q 'load BPF: SUCCESS' logs/run.log",
		"grep -q 'record: begins' logs/run.log",
	};
	struct job target = start("periodic 100 200");

	await(fmt("grep -q periodic /proc/%d/maps", target.pid));

	const char *code = code_of(target.pid);

	for (size_t i = 0; i < ARRAY_SIZE(moments); i++) {
		struct job recorder =
			start(fmt("ebprof record --log-dir logs --calls early %s",
				  i == 1 ? "periodic 100 200" : fmt("-p %d", target.pid)));

		await(fmt("recorder=%d; %s", recorder.pid, moments[i]));
		if (i + 1 == ARRAY_SIZE(moments))
			cr_assert_str_neq(code_of(target.pid), code);
		kill(recorder.pid, SIGKILL);
		finish(recorder);
		await("! pidof ebprof");
		for (int tries = 0; tries < 200 && count_bpf_programs(); tries++)
			usleep(50000);
		cr_assert_eq(count_bpf_programs(), 0);
		cr_assert_str_eq(code_of(target.pid), code);
		must(fmt("grep -q '^State:.[RS]' /proc/%d/status && rm -r logs", target.pid));
		cr_assert_eq(strtol(must("pidof periodic").out, NULL, 10), target.pid);
	}
}
