/* CPython, unmodified. */
#include "support/java.h"
#include "support/report.h"
#include "support/scripts.h"

SCRATCH_SUITE(python);

Test(python, every_version)
{
	for (int minor = 9; minor <= 14; minor++)
		check_python(runtime_program("python", fmt("3.%d", minor)));
}

Test(python, that_was_asleep_before_the_recording)
{
	struct job target = start("/usr/bin/python3 $SOURCES/work.py 200");

	await(fmt("grep -q nanosleep /proc/%d/wchan", target.pid));
	must(fmt("ebprof record -d 0.3 -p %d", target.pid));
	assert_stacks(report_folded("--view wait"), "", 100, ";größe;");
}

Test(python, workers_that_are_gone_at_once)
{
	must("ebprof record /usr/bin/python3 -c 'import os, time\ndef task():\n for i in range(100000): pass\ntime.sleep(0.2)\n"
	     "for i in range(40):\n if os.fork(): os.wait()\n else: task(); os._exit(0)'");
	/* What the parent imports as it starts is no worker's. */
	assert_stacks(report_folded(""), ";Py_RunMain;.*(;task|\\[python\\])", 95, ";task");
}

/* Each function's code object, name and file are freed, and the next one's get their addresses. */
Test(python, a_reused_address_never_gives_another_functions_name)
{
	static const char *const versions[] = { "3.9", "3.11", "3.14" };

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		must(fmt("ebprof record %s -S $SOURCES/jobs.py",
			 runtime_program("python", versions[i])));

		const char *folded = report_folded("");

		for (int job = 0; job < 4; job++)
			assert_time_near(weight_matching(folded, fmt(";job_%d(;| |$)", job)) / 1000,
					 0.2, 0.03);
	}
}

Test(python, the_trampolines_of_its_perf_mode_are_passed_through)
{
	/* It writes a perf map, which is named after its process. */
	defer("for pid in $(cat pids); do rm -f /tmp/perf-$pid.map; done");
	for (int minor = 12; minor <= 14; minor++)
		check_python(fmt("sh -c 'echo $$ >>pids && exec \"$@\"' - %s -X perf",
				 runtime_program("python", fmt("3.%d", minor))));
}

static void build_with_python(const char *options)
{
	must(fmt("gcc -O2 -I/usr/include/$(basename $(realpath /usr/bin/python3)) %s", options));
}

Test(python, that_is_linked_in_and_exports_nothing)
{
	must("echo '#include <Python.h>\nint main(int n, char **a) { return Py_BytesMain(n, a); }' >embed.c");
	build_with_python(
		"embed.c -no-pie -l:lib$(basename $(realpath /usr/bin/python3)).a -lm -lz -lexpat -o python3-embedded");
	check_python("env PYTHONHOME=/usr ./python3-embedded");
	assert_has(
		must("strip python3-embedded && PYTHONHOME=/usr ebprof record ./python3-embedded -c 'sum(range(10**6))'")
			.err,
		"Python frames need the symbol _PyRuntime");
}

Test(python, in_a_jvm_has_javas_frames_outside_its_own)
{
	must(fmt("%s/bin/javac -d . $SOURCES/Host.java", jdk_home(DEFAULT_JDK)));
	must("echo '#include <Python.h>\nvoid Java_Host_runPython(void) { Py_Initialize(); PyRun_SimpleString(getenv(\"CODE\")); }' >host.c");
	build_with_python(
		"-shared -fPIC host.c -l$(basename $(realpath /usr/bin/python3)) -o libhost.so");
	must(fmt(
		"CODE='import time\ndef burn():\n while time.thread_time() < 0.6: sum(range(9999))\ntime.sleep(0.2); burn()' PYTHONHOME=/usr ebprof record %s/bin/java -Djava.library.path=. Host",
		jdk_home(DEFAULT_JDK)));
	assert_stacks(report_folded(""), ";burn", 100,
		      ";Host.main;Host.runPython;.*;_PyEval_EvalFrameDefault;<module>;burn");
	assert_time_between(amount_of(report_json(""), "burn", "total"), 0.3, 0.6);
}

Test(python, a_module_keeps_its_name_though_its_code_is_freed_at_once)
{
	must("for i in $(seq 100); do printf 'def kept(): pass\\nfor i in range(40000): pass\\n' >module$i.py; done; /usr/bin/python3 -m compileall -q .");
	must("ebprof record /usr/bin/python3 -c 'import time; time.sleep(0.4)\nfor i in range(1, 101): __import__(f\"module{i}\")\ntime.sleep(0.1)'");
	assert_stacks(report_folded("-l"), "module[0-9]+.py|\\[python\\]", 95,
		      "<module> \\(module[0-9]+.py:[12]\\)");
}
