/* ebprof annotate, and what reports say of code that has no names. */
#include "support/java.h"

SCRATCH_SUITE(annotate);

/* Three quarters of `mixed` are at line 12, in an inlined call, and the rest in a call at line 13.
 */
static void record_mixed(const char *compiler)
{
	must("printf '#include \"work.h\"\\nstatic DISTINCT void called(void)\\n{\\n\\tsteps(100000);\\n}\\n"
	     "INLINE void inlined(void)\\n{\\n\\tsteps(300000);\\n}\\nstatic DISTINCT void mixed(void)\\n{\\n\\tinlined();\\n\\tcalled(); /* \\033[1m */\\r\\n"
	     "\\tNO_TAIL_CALL();\\n}\\nint main(void)\\n{\\n\\twhile (thread_cpu_s() < 0.5)\\n\\t\\tmixed();\\n}\\n' >mixed.c");
	must(fmt("%s -O2 -g -I $SOURCES/.. mixed.c -o mixed && ebprof record -F 1999 ./mixed",
		 compiler));
}

static json_t *annotation(const char *arguments)
{
	return json_at(parse_json(must(fmt("ebprof annotate --format json %s", arguments)).out),
		       "functions.0");
}

static double sum_of(json_t *list, const char *key)
{
	double sum = 0;

	for (size_t i = 0; i < json_array_size(list); i++)
		sum += number_at(json_array_get(list, i), key);
	return sum;
}

static void assert_refused(const char *options, const char *reason)
{
	const char *shown = must(fmt("ebprof annotate mixed %s", options)).out;

	assert_has(must(fmt("ebprof annotate mixed --format json %s", options)).out, reason);
	assert_lacks(shown, "inlined();");
}

Test(annotate, lines_and_instructions_have_their_shares)
{
	record_mixed("gcc");

	json_t *mixed = annotation("mixed"), *lines = json_at(mixed, "files.0.lines"),
	       *code = json_at(mixed, "code.0.instructions");
	json_t *inlining = json_find(lines, "text", "    inlined();"),
	       *calling = json_find(lines, "text", "    called(); /* \\x1b[1m */");
	double total = number_at(mixed, "total");

	assert_near(total, amount_of(report_json(""), "mixed", "total"), 1e-9);
	cr_assert(number_at(inlining, "line") == 12 && number_at(calling, "line") == 13);
	assert_near(number_at(inlining, "self") / total, 0.75, 0.07);
	assert_near(number_at(calling, "total") / total, 0.25, 0.07);
	assert_near(number_at(calling, "self") / total, 0, 0.01);
	assert_near(sum_of(code, "total"), total, 1e-6);
	assert_near(sum_of(code, "self"), number_at(mixed, "self"), 1e-6);
	/* binutils decodes the same instructions. */
	must("ebprof annotate mixed | sed -n '/address/,$ s/^.\\{15\\} *\\([0-9a-f]\\{4\\}\\)  .*/\\1/p' >ours && "
	     "objdump --disassemble=mixed --no-show-raw-insn mixed | sed -n 's/^ *\\([0-9a-f]*\\):.*/\\1/p' | diff - ours");
	assert_has(must("ebprof annotate mixed").out, " <called>");

	json_t *inlined = annotation("inlined");

	assert_text_at(inlined, "code.0.symbol", "mixed");
	assert_near(number_at(json_find(json_at(inlined, "files.0.lines"), "text",
					"    steps(300000);"),
			      "total"),
		    number_at(inlining, "total"), 1e-6);
	assert_lacks(must("ebprof annotate inlined").out, "<called>");
	assert_has(must("ebprof-static annotate mixed").out, "static ebprof has no disassembler");
	assert_fails("ebprof annotate mixde", 1, "did you mean 'mixed'?");
	assert_fails("ebprof annotate ebprof.data", 2, "name a function first");
}

Test(annotate, a_file_that_does_not_match_is_never_shown)
{
	record_mixed("gcc");
	must("mkdir kept && cp -p mixed mixed.c kept/ && sed -i s/300000/200000/ mixed.c && touch -r kept/mixed.c mixed.c");
	assert_refused("", "it has changed since it was built");
	assert_text_at(annotation("mixed --source kept"), "files.0.proof",
		       "checked only by where its functions begin");
	/* Lines are added before the function, and then within it. */
	for (int line = 1; line <= 12; line += 11) {
		must(fmt("mkdir -p moved && sed '%di /**/' kept/mixed.c >moved/mixed.c", line));
		assert_refused("--source moved", "its functions are not at the recorded lines");
	}
	must("gcc -O2 -g -I $SOURCES/.. mixed.c -o mixed");
	assert_refused("", "is not the build that was recorded");
	cr_assert_eq(json_array_size(json_at(annotation("mixed"), "code.0.instructions")), 0);
	must("rm mixed mixed.c");
	assert_refused("", "is not on this machine");
	assert_refused("", "mixed.c was not found");
	assert_has(must("ebprof annotate mixed --symbols kept").out, " <called>");
}

/* The impostors are as old as the real files, and have their names. */
Test(annotate, a_date_vouches_only_for_the_file_at_the_recorded_path)
{
	must("mkdir real other && printf 'def mixed\\n 5_000_000.times {} # inlined();\\nend\\nsleep 0.05; mixed\\n' >real/a.rb && yes '# impostor' | head >other/a.rb");
	must("(cd real && ebprof record -o ../relative.data ruby a.rb) && ebprof record ruby $PWD/real/a.rb");
	assert_has(must("cd real && ebprof annotate mixed ../relative.data").out, "inlined();");
	assert_lacks(must("cd other && ebprof annotate mixed ../relative.data").out, "impostor");
	assert_lacks(must("ebprof annotate mixed relative.data --source other").out, "impostor");
	assert_has(must("ebprof annotate mixed --source other").out, "inlined();");
}

Test(annotate, a_checksum_in_the_build_decides)
{
	record_mixed("clang");
	must("touch mixed.c");
	assert_text_at(annotation("mixed"), "files.0.proof", "its checksum is in the build");
	must("sed -i s/300000/200000/ mixed.c");
	assert_refused("--source .", "its checksum is not that in the build");
}

Test(annotate, a_stripped_program_is_told_how_to_get_its_names)
{
	record_mixed("gcc");
	must("to=served/buildid/$(readelf -n mixed | awk '/Build ID/ { print $3 }'); mkdir -p $to/source$PWD && "
	     "objcopy --only-keep-debug mixed $to/debuginfo && mv mixed.c $to/source$PWD && strip mixed && cp mixed $to/executable");
	must("ebprof record ./mixed");

	json_t *hottest = json_at(report_json(""), "functions.0");
	const char *name = text_at(hottest, "name"), *report = must("ebprof report").out;

	assert_has(
		report,
		"of the CPU time is in unnamed functions of mixed. To name them, put its debug file");
	assert_has(report, fmt("%s  (under %s)\n", name, text_at(hottest, "named_caller")));
	assert_has(text_at(hottest, "named_caller"), "__libc_start_");
	assert_has(must(fmt("ebprof annotate %s", name)).out, "imulq");
	assert_has(must(fmt("ebprof annotate %s", name)).out, "No source lines");
	setenv("DEBUGINFOD_URLS", fmt("file://%s/served", (char *)keep(getcwd(NULL, 0))), 1);
	setenv("DEBUGINFOD_CACHE_PATH", fmt("%s/cache", (char *)keep(getcwd(NULL, 0))), 1);

	const char *fetched = must("rm mixed && ebprof annotate mixed --debuginfod").out;

	assert_has(fetched, "inlined();");
	assert_has(fetched, " <called>");
	assert_lacks(must("ebprof report --debuginfod").out, "unnamed functions");
}

Test(annotate, scripts_and_java_have_their_lines)
{
	must("printf '\\357\\273\\277import functools, time\\r\\n@functools.cache\\r\\ndef mixed():\\r\\n\\twhile time.thread_time() < 0.3: sum(range(9999))\\r\\n"
	     "\\ttime.sleep(0.2) # inlined();\\r\\nmixed()' >mixed.py && ebprof record /usr/bin/python3 mixed.py");
	assert_has(must("ebprof annotate mixed --view wait | grep -E '^ +(9[0-9]|100)\\.'").out,
		   "5      time.sleep(0.2) # inlined();");
	must("sed -i 1a# mixed.py && sed -i 1a# mixed.py");
	assert_refused("--source .", "its functions are not at the recorded lines");

	compile_work();
	must(fmt("ebprof record %s", work_command(DEFAULT_JDK, "", 0.5)));
	assert_has(must("ebprof annotate Work.calledBack").out, "Work.java was not found");
	assert_has(
		must("ebprof annotate Work.calledBack --source $SOURCES | grep -E ' (9[0-9]|100)\\...  '")
			.out,
		"// line 27");
}
