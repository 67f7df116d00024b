/* Names are right, or are not given. */
#include "support/report.h"
#include "support/scripts.h"

SCRATCH_SUITE(names);

Test(names, cpp_and_rust_are_demangled)
{
	must("ebprof record symbols");

	json_t *report = report_json("");

	assert_time_near(amount_of(report, "queue::Consumer::poll(int)", "total"), 0.15, 0.03);
	assert_time_near(amount_of(report, "queue::decode", "total"), 0.15, 0.03);
	assert_time_near(amount_of(report, "queue::encode", "total"), 0.15, 0.03);
	assert_time_near(
		amount_of(report_json("--no-demangle"), "_ZN5queue8Consumer4pollEi", "total"), 0.15,
		0.03);
	assert_has(must("ebprof report -pqueue::Consumer::poll").out, "poll(int)");
}

Test(names, code_with_no_symbol_is_named_by_its_start)
{
	const char *address = must("grep ' hidden$' \"$(which symbols).nm\"").out;

	must("ebprof record symbols-stripped");

	json_t *report = report_json("");

	assert_time_near(amount_of(report, "exported", "total"), 0.15, 0.03);
	assert_time_near(amount_of(report,
				   fmt("symbols-stripped+0x%llx", strtoull(address, NULL, 16)),
				   "total"),
			 0.15, 0.03);
}

Test(names, a_hostile_process_name_stays_text)
{
	must("cp \"$(which shares)\" \"$(printf 'a;b\\033[2J\\n\\377')\" && ebprof record ./a* 0.2");
	assert_stacks(report_folded(""), "", 100, "^a:b\\\\x1b\\[2J\\\\x0a\\\\xff;");
	assert_lacks(must("ebprof report").out, "\033");
	cr_assert_gt(amount_of(report_json(""), "parse", "total"), 0);
}

Test(names, python_functions_among_native_ones)
{
	check_python("/usr/bin/python3");
}

Test(names, ruby)
{
	check_ruby("/usr/bin/ruby");
}

Test(names, php)
{
	check_php("$(ls /usr/bin/php[0-9]*) -n");
}

Test(names, node)
{
	check_node("$(PATH=$PATH:/usr/bin command -v node)");
}

Test(names, ebprofs_own_programs_are_in_no_stack)
{
	must("ebprof record -F 1999 sh -c 'bounce 0.5; family exec 20 0.001'");
	assert_has(report_folded("--view wall"), "pipe_read_[k]");
	/* Another tool's hook may call the kernel's own __bpf_prog_enter. */
	cr_assert_str_empty(
		stacks_matching(report_folded("--view wall"), ";bpf_prog_[0-9a-f]{16}"));
}

Test(names, a_target_in_its_own_namespaces)
{
	must("mkdir box && cp \"$(which shares)\" original");
	must("ebprof record unshare -mpf sh -c 'mount -t tmpfs tmpfs box && cp original box/inside && rm original && box/inside 0.5; true'");
	assert_stacks(report_folded(""), "^inside;.*checksum", 100,
		      FROM_MAIN "(parse|compress);checksum");
	cr_assert_gt(
		number_at(json_find(json_at(report_json(""), "threads"), "name", "inside"), "pid"),
		getpid());
}

/* With the host's /proc, and with its own. */
Test(names, a_recorder_in_its_own_namespace)
{
	for (int own_proc = 0; own_proc < 2; own_proc++) {
		must(fmt("unshare -pf %s sh -c 'shares 200 & ebprof record -d 0.5 -p $!'",
			 own_proc ? "--mount-proc" : ""));
		assert_stacks(report_folded(""), "checksum", 100, FROM_MAIN);
		cr_assert_eq(number_at(report_json(""), "threads.0.pid"), 2);
	}
}

Test(names, a_binary_deleted_or_replaced_while_it_runs)
{
	must("cp \"$(which shares)\" program");

	struct job target = start("./program 200");

	await(fmt("grep -qx program /proc/%d/comm", target.pid));
	must(fmt("rm program && cp \"$(which tangle)\" program && ebprof record -d 0.5 -p %d",
		 target.pid));
	assert_stacks(report_folded(""), "", 90, FROM_MAIN "(parse|compress);checksum");
}

Test(names, programs_that_follow_one_another_at_one_path)
{
	must("ebprof record sh -c 'for i in 1 2 3; do cp \"$(which shares)\" p; ./p 0.1; rm p; cp \"$(which family)\" p; ./p job 1 0.1; done'");
	assert_time_between(amount_of(report_json(""), "checksum", "total"), 0.25, 0.35);
	assert_time_near(amount_of(report_json(""), "job", "total"), 0.3, 0.05);
}

Test(names, a_bpf_program_loaded_while_recording)
{
	must("ulimit -l unlimited 2>/dev/null; ebprof record filter");
	assert_time_between(
		weight_matching(report_folded(""), ";bpf_prog_[0-9a-f]{16}_spin_filter_\\[k\\]") /
			1000,
		0.22, 0.33);
}
