/* The distribution's own builds: optimised, stripped, and without frame pointers. */
#include "support/report.h"

SCRATCH_SUITE(real_programs);

/*
 * A stack starts in the C library's start-up or the loader, or in the kernel during exec and exit.
 */
static void assert_whole(const char *command)
{
	must(fmt("ebprof record %s", command));

	json_t *report = report_json("");

	assert_stacks(report_folded(""), "", 98,
		      "^[^;]+;([^;]+;__libc_start_main;|[^;]*ld-linux|[^;]+_\\[k\\])");
	assert_between(number_at(report, "samples.truncated"), 0,
		       number_at(report, "samples.kept") / 50);
	cr_assert_eq(number_at(report, "samples.lost"), 0);
	cr_assert_str_empty(must("ebprof report -o text && gprof2dot text").err);
}

Test(real_programs, sqlite3)
{
	assert_whole(
		"/usr/bin/sqlite3 test.db \"create table t as with recursive c(x) as (select 1 union all select x + 1 from c where x < 600000) "
		"select x, hex(randomblob(16)) as h from c; create index i on t(h); select count(distinct substr(h, 1, 5)) from t\"");
	cr_assert_gt(percent_of(report_json(""), "sqlite3_step", "total"), 80);
}

Test(real_programs, python3)
{
	assert_whole(
		"/usr/bin/python3 -c \"import hashlib, json, re, zlib\n"
		"def fib(n): return n if n < 2 else sum(map(fib, (n - 1, n - 2)))\n"
		"for i in range(40):\n"
		"    text = json.dumps([{'n': n, 'f': fib(n % 8)} for n in range(3000)])\n"
		"    hashlib.sha256(zlib.compress(re.sub('[0-9]+', 'x', text).encode()) * 500).digest()\"");
	cr_assert_gt(percent_of(report_json(""), "Py_RunMain", "total"), 80);
	assert_stacks(report_folded("--group package"), "^python3;<string>;json", 80,
		      "^python3;<string>;json$");
}

Test(real_programs, gxx)
{
	must("printf '#include <regex>\\nbool f(const char *s) { return std::regex_match(s, std::regex(\"a+b\")); }\\n' >a.cc");
	assert_whole("/usr/bin/g++ -O2 -c a.cc");
	assert_stacks(report_folded(""), "", 80, "^cc1plus;");
	assert_stacks(report_folded("--group module"), "", 60,
		      "^cc1plus;cc1plus;libc.so.6;cc1plus$");

	const char *on_terminal = must("script -qec 'ebprof report' /dev/null").out;

	assert_has(on_terminal, "unnamed functions of cc1plus. To name them, install g++-");
	assert_has(on_terminal, "--full prints everything");
	cr_assert_lt(strlen(on_terminal), 20000);
	assert_has(must("script -qec 'ebprof report --full' /dev/null").out,
		   "Index by function name");
	assert_lacks(must("ebprof report").out, "--full");
}

Test(real_programs, unnamed_code_names_its_debug_package)
{
	must("ebprof record --cpu-only sh -c 'head -c 30M /dev/urandom | gzip >/dev/null'");
	assert_has(must("ebprof report").out, "install gzip-dbgsym");
}
