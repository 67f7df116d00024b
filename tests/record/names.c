/* Names are right, or are not given. */
#include "support/report.h"

SCRATCH_SUITE(names);

Test(names, cpp_and_rust_are_demangled)
{
	must("ebprof record symbols");

	json_t *report = report_json("");

	assert_near(amount_of(report, "queue::Consumer::poll(int)", "total"), 0.15, 0.03);
	assert_near(amount_of(report, "queue::decode", "total"), 0.15, 0.03);
	assert_near(amount_of(report, "queue::encode", "total"), 0.15, 0.03);
	assert_near(amount_of(report_json("--no-demangle"), "_ZN5queue8Consumer4pollEi", "total"),
		    0.15, 0.03);
	assert_has(must("ebprof report -pqueue::Consumer::poll").out, "poll(int)");
}

Test(names, code_with_no_symbol_is_named_by_its_start)
{
	const char *address = must("grep ' hidden$' \"$(which symbols).nm\"").out;

	must("ebprof record symbols-stripped");

	json_t *report = report_json("");

	assert_near(amount_of(report, "exported", "total"), 0.15, 0.03);
	assert_near(amount_of(report, fmt("symbols-stripped+0x%llx", strtoull(address, NULL, 16)),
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
