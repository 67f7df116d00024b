#include "support/scripts.h"

#include "support/report.h"

const char *runtime_program(const char *language, const char *version)
{
	const char *program =
		fmt("%s/%s%s/bin/%s", getenv("RUNTIMES"), language, version, language);

	if (access(program, X_OK) && !getenv("CI"))
		cr_skip_test("there is no %s; scripts/runtimes installs it with micromamba",
			     program);
	return program;
}

void check_python(const char *interpreter)
{
	must(fmt("ebprof record %s -S $SOURCES/work.py", interpreter));

	/* The call from handle to tokenise goes through C, and the others need not. */
	assert_stacks(
		report_folded(""), "tokenise", 98,
		";Py_RunMain;.*;<module>;(.*;)?main;(.*;)?handle;.+;_PyEval_EvalFrameDefault;(Parser\\.)?tokenise(;|$)");
	assert_time_near(amount_of(report_json(""), "handle", "total"), 0.6, 0.07);
	assert_stacks(report_folded("-l --only-mine"), "tokenise", 90,
		      ";handle \\(work.py:17\\);(Parser\\.)?tokenise \\(work.py:10\\)$");

	const char *waits = report_folded("-l --view wait");
	json_t *handle = json_find(json_at(report_json(""), "functions"), "name", "handle");

	assert_time_near(
		weight_matching(
			waits,
			";main \\(work.py:27\\);(.*;)?größe \\(work.py:21\\);.*\\[sleep\\]$") /
			1e6,
		0.5, 0.05);
	/* The other thread sleeps from before the computing to the end. */
	assert_time_between(weight_matching(waits, ";größe \\(work.py:21\\);.*\\[sleep\\]$") / 1e6,
			    1.5, 0.55 + number_at(report_json(""), "duration_s"));
	cr_assert(text_ends(json_string_value(json_at(handle, "file")), "/work.py") &&
		  number_at(handle, "line") == 14);
}

static void assert_whole(const char *among)
{
	const char *folded = stacks_matching(report_folded(""), among);

	cr_assert_leq(weight_matching(folded, NOT_WHOLE), 0.01 * weight_matching(folded, ""),
		      "%.4000s", stacks_matching(folded, NOT_WHOLE));
}

void check_ruby(const char *interpreter)
{
	must(fmt("ebprof record %s --disable-gems $SOURCES/work.rb", interpreter));

	const char *folded = report_folded(""), *own = report_folded("-l --only-mine");

	/* The block is called from C, and the methods in it need not be. */
	assert_stacks(
		folded, "Parser#", 98,
		";Service.handle;Range#each;(.*;)?rb_yield;.+;block in Service.handle;(.*;)?Parser#tokenise(;|$)");
	assert_whole("Service.handle");
	assert_time_near(amount_of(report_json(""), "Service.handle", "total"), 0.6, 0.07);
	assert_stacks(
		own, "Parser#step", 99,
		";Service.handle \\(work.rb:15\\);block in Service.handle \\(work.rb:16\\);Parser#tokenise \\(work.rb:5\\);Parser#step \\(work.rb:[89]\\)$");
	/* The main thread, another one and a fiber. */
	assert_stacks(own, "Parser#", 55, "^[^;]*;<main> \\(work.rb:30\\);Service.handle");
	assert_stacks(own, "Parser#", 8, "^[^;]*;block in <main> \\(work.rb:31\\);Service.handle");
	assert_stacks(own, "Parser#", 8, "^[^;]*;block in <main> \\(work.rb:32\\);Service.handle");
	assert_stacks(folded, ";GC.start", 80, ";block in Service.litter;GC.start;\\[GC\\]");
	cr_assert_eq(weight_matching(folded, "Parser#step;\\[GC\\]"), 0);
	assert_time_near(weight_matching(report_folded("--view wait"),
					 ";Service.größe;Kernel#sleep;.*\\[sleep\\]$") /
				 1e6,
			 0.2, 0.03);
}

void check_php(const char *interpreter)
{
	must(fmt("ebprof record %s $SOURCES/work.php", interpreter));

	const char *folded = report_folded("--no-inline"), *own = report_folded("-l --only-mine");

	assert_stacks(
		folded, "tokenise", 98,
		";Shop.handle;array_map;(.*;)?zend_call_function;execute_ex;[^;]*closure[^;]*;Shop.Parser::tokenise(;|$)");
	assert_whole("Shop.(handle|search)");
	assert_stacks(
		own, "tokenise", 99,
		";Shop.handle \\(work.php:17\\);[^;]* \\(work.php:17\\);Shop.Parser::tokenise \\(work.php:(9|10)\\)$");
	/* Called outright, from a generator, and in a fiber. Each lasts for a time on the clock. */
	assert_stacks(report_folded("--view wall -l --only-mine"), "tokenise", 55,
		      "^[^;]*;\\{main\\} \\(work.php:39\\);Shop.handle");
	assert_stacks(folded, "tokenise", 8,
		      ";iterator_to_array;.*;execute_ex;Shop.parts;Shop.handle");
	assert_stacks(folded, "tokenise", 8,
		      "^[^;]*;\\{main\\};Fiber::start;.*;execute_ex;[^;]*closure[^;]*;Shop.handle");
	assert_stacks(folded, "Shop.search", 70, ";Shop.search;.*;\\[regex\\]");
	assert_time_near(
		weight_matching(report_folded("--view wait"), ";Shop.größe;usleep;.*\\[sleep\\]$") /
			1e6,
		0.4, 0.03);
}

void check_node(const char *interpreter)
{
	must(fmt("ebprof record %s $SOURCES/work.js", interpreter));

	const char *folded = report_folded(""), *own = report_folded("-l --only-mine");

	/* JSON.parse is C++, and calls back. */
	assert_stacks(folded, ";revive", 99, ";handle;.*Builtin_JsonParse.*;revive(;|$)");
	assert_whole(";(revive|litter|inWorker)");
	assert_stacks(
		own, ";handle.*hotLoop", 98,
		"^[^;]*;\\(top level\\) \\(work.js:51\\);handle \\(work.js:24\\);revive \\(work.js:25\\);consume \\(work.js:20\\);tokenise \\(work.js:13\\);hotLoop \\(work.js:[4-7]\\)(;\\[GC\\])?$");
	assert_stacks(folded, ";revive", 30, ";hotLoop");
	assert_stacks(folded, ";inWorker", 95, ";node::worker::Worker::Run.*;inWorker;consume");
	assert_stacks(own, ";inWorker", 100, "^[^;]*;\\(top level\\) \\(work.js:55\\);inWorker");
	assert_stacks(own, ";litter", 60, ";litter \\(work.js:36\\);fill \\(work.js:3[34]\\)");
	/* CollectGarbageAndRetryAllocation also allocates, which is not the collector's work. */
	assert_stacks(folded, ";litter.*::Heap::CollectGarbage\\(", 100,
		      ";\\[GC\\];.*::Heap::CollectGarbage\\(");
	assert_time_near(weight_matching(report_folded("--view wait"), ";größe;") / 1e6, 0.2, 0.03);
}
