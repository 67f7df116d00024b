/* Work is counted exactly, and waits for replies are told from waits for requests. */
#include "support/cgroup.h"
#include "support/report.h"

SCRATCH_SUITE(work);

static json_t *work(void)
{
	return json_at(report_json(""), "recordings.0.work");
}

/* The loader reads a few thousand bytes too. */
Test(work, every_byte_taken_in_counts_once)
{
	must("ebprof record intake ways");
	assert_between(number_at(work(), "units"), 6e6, 6.02e6);
	assert_lacks(must("ebprof report").out, "Work:");
	must("ebprof record --cpu-only intake ways");
	assert_between(number_at(work(), "units"), 6e6, 6.02e6);
}

Test(work, mapped_input_is_not_measured)
{
	must("truncate -s 64M input && ebprof record intake mapped input");
	cr_assert(json_is_null(json_at(work(), "units")));
	assert_has(text_at(work(), "not_measured"), "maps more than it reads");
}

/* The server's waits are twice as long as the client's, and it too has just sent something. */
Test(work, only_a_client_waits_for_replies)
{
	double waited_s = strtod(must("ebprof record intake ask").out, NULL);

	cr_assert_eq(number_at(work(), "replies"), 80);
	assert_time_between(number_at(work(), "reply_wait_s"), 0.75, waited_s);
}

static struct job count_with(const char *spec, const char *arguments)
{
	struct job target = start(fmt("intake count %s", arguments));

	await("test -s count");

	struct job recorder = start_recorder(fmt("-p %d --work %s", target.pid, spec));

	must("touch go");
	cr_assert_eq(finish(target).status, 0);
	return recorder;
}

Test(work, calls_of_a_function)
{
	cr_assert_eq(finish(count_with("calls:handle_batch", "100 0.01")).status, 0);
	cr_assert_eq(number_at(work(), "units"), 100);
	assert_has(must("ebprof report").out, "100 calls, at ");
}

Test(work, a_function_that_is_too_hot_is_let_go)
{
	struct result result = finish(count_with("calls:handle_batch", "100000000 0"));

	cr_assert_eq(result.status, 0);
	assert_has(result.err, "called once for each batch");
}

Test(work, a_counter_in_a_file)
{
	cr_assert_eq(finish(count_with("file:count", "100 0.01")).status, 0);
	cr_assert_eq(number_at(work(), "units"), 100);
}

Test(work, facts_of_the_machine_and_the_target)
{
	const char *folder = make_cgroup("cpu");

	must(is_cgroup_v2(folder) ? fmt("echo 50000 100000 >%s/cpu.max", folder)
				  : fmt("echo 50000 >%s/cpu.cfs_quota_us", folder));
	must(fmt("ebprof record %s", in_cgroup(folder, "shares 0.8 --password hunter2")));

	json_t *facts = json_at(report_json(""), "recordings.0.facts");

	cr_assert_str_eq(json_string_value(json_object_get(facts, "kernel.release")),
			 must("uname -r").out);
	cr_assert_str_eq(json_string_value(json_object_get(facts, "limit.cpu_quota")), "0.5");
	cr_assert_str_eq(json_string_value(json_object_get(facts, "process.arguments")),
			 "shares 0.8 --password ***");
	cr_assert(json_object_get(facts, "cpu.governor") &&
		  json_is_string(json_object_get(facts, "cpu.model")));
}

Test(work, a_counter_that_is_empty_at_first_is_not_counted_from_zero)
{
	struct job target = start("sleep 200");

	must("echo >count");

	struct job recorder =
		start_recorder(fmt("--backend perf --work file:count -p %d", target.pid));

	await(fmt("grep -q 'found no count in count' %s", recorder.err_path));
	must(fmt("echo 1000000 >count; sleep 1.5; echo 1000007 >count; kill -INT %d",
		 recorder.pid));
	cr_assert_eq(finish(recorder).status, 0);
	cr_assert_eq(number_at(report_json(""), "recordings.0.work.units"), 7);
}

/* Records while the file goes from one text to the other, and returns what the recorder said. */
static const char *count_between(const char *before, const char *after)
{
	struct job target = start("sleep 200");

	must(fmt("echo '%s' >count", before));

	struct job recorder = start_recorder(fmt("--work file:count -p %d", target.pid));
	const char *said_at_start = must(fmt("cat %s", recorder.err_path)).out;

	must(fmt("echo '%s' >next && mv next count && kill -INT %d", after, recorder.pid));
	cr_assert_eq(finish(recorder).status, 0);
	return said_at_start;
}

Test(work, a_count_that_is_plain_to_see_needs_no_warning)
{
	assert_lacks(count_between("2024-03-05 1,000,000", "2024-03-06 1.5e+06"), "--work");
	cr_assert_eq(number_at(report_json(""), "recordings.0.work.units"), 500000);
}

Test(work, a_guess_at_the_count_is_told_at_the_start_and_kept)
{
	const char *warning = "--work took 40 (done of count) as the count";

	assert_has(count_between("{\"done\": 40, \"lag\": 3}", "{\"done\": 47, \"lag\": 9}"),
		   warning);
	cr_assert_eq(number_at(report_json(""), "recordings.0.work.units"), 7);
	assert_has(must("ebprof report").out, warning);
}

Test(work, counts_of_different_fields_are_not_subtracted)
{
	count_between("{\"pid\": 40}", "{\"done\": 5000}");
	assert_has(must("ebprof report").out, "took 5000 (done of count)");
	cr_assert(json_is_null(json_at(work(), "units")));
}
