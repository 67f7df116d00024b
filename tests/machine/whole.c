/* What touches the whole machine, and so runs only in a guest. */
#include "support/cgroup.h"
#include "support/report.h"

SCRATCH_SUITE(machine);

Test(machine, every_process)
{
	start("shares 200");

	struct job recorder = start_recorder("-a -F 499");

	must("family exec 10 0.05");
	must(fmt("kill -INT %d", recorder.pid));
	cr_assert_eq(finish(recorder).status, 0);
	assert_stacks(report_folded(""), "^shares;", 98, FROM_MAIN);
	assert_stacks(report_folded(""), ";job", 100, FROM_MAIN);
	assert_near(amount_of(report_json(""), "job", "total"), 0.5, 0.05);
	cr_assert_eq(weight_matching(report_folded(""), "^swapper"), 0);
}

Test(machine, hidden_kernel_addresses_give_one_frame_and_a_hint)
{
	defer("echo 0 >/proc/sys/kernel/kptr_restrict");
	must("echo 2 >/proc/sys/kernel/kptr_restrict");
	assert_has(must("ebprof record stacks kernel").err, "kptr_restrict");
	assert_stacks(report_folded(""), "call_kernel;syscall;", 100,
		      ";syscall;\\[kernel\\]_\\[k\\]$");
	assert_has(must("ebprof report").out, "kptr_restrict");
}

Test(machine, an_offline_cpu_is_passed_over)
{
	must("grep -qx 1 /sys/devices/system/cpu/offline && ebprof record shares 0.5");
	assert_near(number_at(report_json(""), "total"), 0.5, 0.05);
}

Test(machine, a_reused_pid_is_not_taken_for_the_target)
{
	struct job brief = start("sleep 200"), lasting = start("sleep 200");
	struct job recorder = start_recorder(fmt("-F 999 -p %d,%d", brief.pid, lasting.pid));

	must(fmt("kill %d", brief.pid));
	finish(brief);
	cr_assert_eq(
		strtol(must(fmt("echo %d >/proc/sys/kernel/ns_last_pid; shares 0.3 & echo $!; wait",
				brief.pid - 1))
			       .out,
		       NULL, 10),
		brief.pid);
	must(fmt("kill %d", lasting.pid));
	cr_assert_eq(finish(recorder).status, 0);
	assert_lacks(report_folded(""), "checksum");
}

/* The kernel refuses the change until it has freed the programs of the last recording. */
#define LIMIT_KERNEL_STACKS(frames)                                                                \
	"until echo " #frames " >/proc/sys/kernel/perf_event_max_stack; do sleep 0.1; done"

Test(machine, a_kernel_stack_that_is_cut_short_is_marked)
{
	defer(LIMIT_KERNEL_STACKS(127));
	must(LIMIT_KERNEL_STACKS(3) "; ebprof record stacks kernel");
	assert_stacks(report_folded(""), "call_kernel;syscall;", 100,
		      ";syscall;(entry_SYSCALL|asm_|el0|\\[truncated\\]_\\[k\\];)");
	assert_stacks(report_folded(""), "call_kernel;syscall;", 90, "truncated");
}

Test(machine, a_flight_recorder_names_units)
{
	const char *unit = fmt("%s/orders.service", make_cgroup("unified"));

	must(fmt("mkdir %s", unit));
	defer(fmt("rmdir %s", unit));

	struct job recorder = start_recorder("-a --rotate 1 -F 199 -o kept");

	must(in_cgroup(unit, "shares 1.5"));
	must("maze 0.5");
	must(fmt("kill -INT %d", recorder.pid));
	cr_assert_eq(finish(recorder).status, 0);
	assert_lacks(report_folded("--unit orders kept"), "maze");
	assert_near(amount_of(report_json("--unit orders kept"), "checksum", "total"), 1.5, 0.2);
}
