/* A target with processes below it, and what tells its processes apart. */
#include "support/report.h"

SCRATCH_SUITE(servers);

/* The parent only waits. The work is done by its grandchild. */
static struct job start_server(void)
{
	struct job parent = start("sh -c 'sh -c \"shares 200 & wait\" & wait'");

	await(fmt("pgrep -x shares -P $(pgrep -P %d)", parent.pid));
	defer(fmt("kill %s", must(fmt("pgrep -P $(pgrep -P %d)", parent.pid)).out));
	return parent;
}

Test(servers, a_parent_alone_points_to_tree)
{
	assert_has(must(fmt("ebprof record -d 0.2 -p %d", start_server().pid)).err,
		   "2 other processes below it, which only --tree");
	assert_has(must("ebprof report").out, "Record again with --tree");
	assert_lacks(must("ebprof report").out, "was idle");
	assert_fails("ebprof record --tree true", 2, "--tree is for -p and --comm");
}

Test(servers, tree_has_the_descendants_with_or_without_bpf)
{
	struct job parent = start_server();

	for (int has_bpf = 0; has_bpf < 2; has_bpf++) {
		assert_lacks(must(fmt("ebprof record -d 0.4 --tree -p %d --backend %s", parent.pid,
				      has_bpf ? "bpf" : "perf"))
				     .err,
			     "--tree");
		assert_stacks(report_folded(""), "", 100, "^shares;");
		assert_text_at(report_json(""), "processes.0.title", "shares 200");
	}
	cr_assert_eq(json_array_size(json_at(report_json(""), "threads")), 3);
	cr_assert_eq(json_array_size(json_at(report_json("--process sh"), "threads")), 2);
	cr_assert_eq(
		json_array_size(json_at(report_json(fmt("--process %d", parent.pid)), "threads")),
		1);
	assert_fails("ebprof report --process absent", 1,
		     "no recorded process has the name or ID 'absent'; the names are: ");
}

/* The server forks once the recorder has listed its children, and is loading BPF. */
Test(servers, tree_has_those_that_are_born_as_the_recorder_starts)
{
	struct job parent = start(
		"sh -c 'until test -d logs; do sleep 0.02; done; sleep 0.1; shares 2; sleep 200'");

	must(fmt("ebprof record -d 0.3 --tree -p %d --log-dir logs", parent.pid));
	cr_assert_gt(weight_matching(report_folded(""), "^shares;"), 10);
}

Test(servers, a_command_is_named_with_its_arguments_less_its_secrets)
{
	must("ebprof record env TOKEN=hunter2 shares 0.2 --password hunter2");
	assert_has(must("ebprof report").out,
		   "Profile of env TOKEN=*** shares 0.2 --password *** on ");
	assert_text_at(report_json(""), "processes.0.title", "shares 0.2 --password ***");
	assert_lacks(must("ebprof dump ebprof.data").out, "hunter2");
}
