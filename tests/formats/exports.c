/* Each export, read by the program that it is for. */
#include "support/report.h"

SCRATCH_SUITE(exports);

/* The first column of the flat profile's row; -1 if there is none. */
static double gprof_percent(const char *arguments, const char *name)
{
	const char *found =
		must(fmt("gprof -b -p %s | awk '$NF == \"%s\" { print $1 }'", arguments, name)).out;

	return *found ? strtod(found, NULL) : -1;
}

static void assert_same_share(const char *arguments, const char *view, const char *name)
{
	assert_near(gprof_percent(arguments, name), percent_of(report_json(view), name, "self"),
		    0.02);
}

Test(exports, gprof_shows_the_same_shares)
{
	static const char *const flags[] = { "", "-no-pie", "-fuse-ld=lld", "-Os" };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		must(fmt(
			"gcc -O2 %s -D_GNU_SOURCE \"$SOURCES\"/../called.c -o called && ebprof record ./called",
			flags[i]));
		assert_has(must("ebprof report -o gmon.out").err, "/called gmon.out");
		assert_same_share("called gmon.out", "", "leaf");
		assert_same_share("called gmon.out", "", "nested");
		assert_same_share("-S gmon.out.syms called gmon.out", "", "pong");
	}
	must("gprof -b -q called gmon.out | grep -E '[0-9]/[0-9]+ +often'");
	/* In microseconds, a bin overflows at 65 ms. */
	must("ebprof report --view wall -o gmon.out");
	assert_same_share("called gmon.out", "--view wall", "leaf");
}

Test(exports, what_gprof_would_misname_is_left_to_the_list_of_symbols)
{
	must("printf '#include \"work.h\"\\nstatic DISTINCT void dotted(void) __asm__(\"dotted.isra.0\"); DISTINCT void before(void) { burn(0.1); }\\n"
	     "static void dotted(void) { burn(0.3); } int main() { before(); dotted(); }' >dots.c");
	must("gcc -O2 -fno-toplevel-reorder -I \"$SOURCES\"/.. dots.c -o dots && ebprof record ./dots");

	const char *said = must("ebprof report --format gmon -o gmon.out").err;

	assert_has(said, "left out");
	assert_has(said, "gprof -S gmon.out.syms");
	assert_same_share("dots gmon.out", "", "before");
	assert_same_share("-S gmon.out.syms dots gmon.out", "", "dotted");
}

static const char *pprof(const char *arguments)
{
	struct result result =
		must(fmt("HOME=$PWD GOCACHE=$PWD/cache go tool pprof %s profile.pb.gz", arguments));

	cr_assert_str_empty(result.err);
	return result.out;
}

Test(exports, pprof_has_units_lines_and_build_ids)
{
	static const char *const kinds[][2] = {
		{ "cpu", "cpu/nanoseconds" },   { "wall", "wall/nanoseconds" },
		{ "wait", "wait/nanoseconds" }, { "io", "io/nanoseconds" },
		{ "memory", "memory/bytes" },   { "alloc", "alloc/bytes" },
		{ "leaks", "leaks/bytes" },
	};

	must("gcc -O2 -g -D_GNU_SOURCE \"$SOURCES\"/../shares.c -o shares && ebprof record --heap sh -c 'sleep 0.2; exec ./shares 1'");
	for (size_t i = ARRAY_SIZE(kinds); i--;) {
		must(fmt("ebprof report --view %s -o profile.pb.gz", kinds[i][0]));
		assert_has(pprof("-raw"), kinds[i][1]);
	}

	const char *top = pprof("-top -cum -unit ms"), *row = strstr(top, "  parse\n");

	assert_has(top, "File: shares");
	assert_has(top, fmt("Build ID: %s",
			    must("readelf -n shares | awk '/Build ID/ { print $3 }'").out));
	cr_assert(row);
	while (*row != 'm')
		row--;
	assert_near(strtod(row + strlen("ms"), NULL), percent_of(report_json(""), "parse", "total"),
		    0.02);
	assert_has(pprof("-top -cum -lines"),
		   fmt("shares.c:%s",
		       must("grep -n 700000 \"$SOURCES\"/../shares.c | cut -d: -f1").out));
}

Test(exports, a_name_is_no_formula)
{
	must("printf '#include \"work.h\"\\nDISTINCT void f(void) __asm__(\"=SUM(1,2)\"); void f(void) { burn(0.2); } int main() { f(); }' >sum.c");
	must("clang -O2 -I \"$SOURCES\"/.. sum.c -o sum && ebprof record ./sum && ebprof report -o table.csv");

	const char *row =
		must("python3 -c 'import csv; row = next(csv.DictReader(open(\"table.csv\"))); print(row[\"self_s\"], row[\"name\"], row[\"calls\"])'")
			.out;

	assert_time_near(strtod(row, NULL), 0.2, 0.04);
	assert_has(row, " '=SUM(1,2) ");
}

Test(exports, no_binary_goes_to_a_terminal)
{
	must("ebprof record true");
	assert_fails("script -qec 'ebprof report --format pprof' /dev/null >&2", 2,
		     "would garble the terminal");
	assert_fails("script -qec 'ebprof report --format gmon' /dev/null >&2", 2,
		     "would garble the terminal");
	assert_has(must("ebprof report --format gprof -o page.html && cat page.html").out,
		   "Flat profile");
}
