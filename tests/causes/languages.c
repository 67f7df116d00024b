/* The locks and the event loops of each language. */
#include "support/java.h"
#include "support/server.h"

SCRATCH_SUITE(languages);

static struct job start_printing(const char *command)
{
	struct job job = start(command);

	await(fmt("test -s %s", job.out_path));
	return job;
}

static void record_and_end(struct job target, double seconds)
{
	must(fmt("ebprof record -p %d -d %g && kill -9 %d", target.pid, seconds, target.pid));
	finish(target);
}

static void check_gil(const char *python)
{
	struct job server = start_printing(fmt("%s $SOURCES/starved.py", python));

	start(fmt("curl -s --fail-early \"http://127.0.0.1:$(cat %s)/[1-100000]\"",
		  server.out_path));
	record_and_end(server, 1.5);

	json_t *report = report_json("");
	const char *waits = report_folded("--view wait --no-idle");

	/* The server's thread waits for the GIL far longer than it runs. */
	cr_assert_gt(weight_matching(waits, ";serve;.*;\\[GIL\\];\\[lock\\]$"),
		     3 * weight_matching(report_folded("--view wall"), ";serve;.*\\[cpu\\]$"));
	cr_assert_eq(weight_matching(waits, "Event.wait;.*\\[lock\\]$"), 0);
	assert_stacks(report_folded("--view holders"), "\\[GIL\\]$", 75, ";crunch;");
	assert_text_at(json_find(json_at(report, "waiting"), "function", "serve"), "cause", "GIL");
	assert_text_at(report, "locks.0.kind", "GIL");
	assert_has(must("ebprof report").out, "for the GIL in crunch, held mostly by crunch");
}

Test(languages, a_python_server_starves_for_the_gil)
{
	check_gil("/usr/bin/python3");
	check_gil("$RUNTIMES/python3.10/bin/python3");
	check_gil("$RUNTIMES/python3.14/bin/python3");
}

/* The two hand it over equally often, and often with no wakeup. */
Test(languages, the_gil_is_charged_to_the_thread_that_kept_it)
{
	must("ebprof record /usr/bin/python3 $SOURCES/hog.py");
	assert_stacks(report_folded("--view holders"), ";(hog|nibble);",
		      95 - 100 * stolen_s() / 1.5, ";hog;");
}

Test(languages, a_python_deadlock_is_suspected)
{
	must("ebprof record /usr/bin/python3 $SOURCES/crossed.py");

	json_t *deadlock = json_at(report_json(""), "deadlocks.0");

	cr_assert(json_is_false(json_at(deadlock, "certain")));
	cr_assert_eq(json_array_size(json_at(deadlock, "threads")), 2);
	assert_text_at(deadlock, "threads.0.function", "transfer");
}

Test(languages, idle_pools_that_are_built_on_locks)
{
	static const char *const pools[] = {
		"./pool",
		"/usr/bin/python3 -c 'import queue, threading, time\n"
		"def work(): queue.SimpleQueue().get()\n"
		"for _ in range(4): threading.Thread(target=work, daemon=True).start()\n"
		"time.sleep(1)'",
	};

	must("rustc -O $SOURCES/pool.rs");
	for (size_t i = 0; i < ARRAY_SIZE(pools); i++) {
		must(fmt("ebprof record %s", pools[i]));
		assert_time_near(number_at(report_json(""), "idle_by_state_s.lock"), 4, 0.3);
		cr_assert_eq(json_array_size(json_at(report_json(""), "deadlocks")), 0);
	}
}

Test(languages, an_asyncio_handler_gets_the_time_of_its_query)
{
	int slow = start_server("tcp", 200);

	must(fmt("ebprof record /usr/bin/python3 $SOURCES/awaiting.py %d %d", slow,
		 start_server("tcp", 1)));

	const char *folded = report_folded("--view network");

	assert_time_near(
		weight_matching(folded,
				fmt(";handler;(.*;)?query;.*\\[peer 127.0.0.1:%d\\]$", slow)) /
			1e6,
		1, 0.05);
	assert_time_between(weight_matching(folded, ";lookup;") / 1e6, 0.003, 0.05);
	assert_has(must("ebprof report").out, "asked by query;");
	/* The loop is idle once nothing is outstanding. */
	assert_time_near(number_at(report_json(""), "idle_by_state_s.poll"), 0.5, 0.05);
}

Test(languages, a_goroutine_gets_the_time_of_its_query)
{
	must("GOCACHE=$RUNTIMES/go GOPROXY=off go build -o awaiting $SOURCES/awaiting.go");

	int port = start_server("tcp", 100);

	/* The first query comes while the stacks of the start may still crowd the ring. */
	for (int i = 0; i < 6; i++) {
		must(fmt("ebprof record ./awaiting %d", port));
		assert_time_near(weight_matching(report_folded("--view network"), ";main.query;") /
					 1e6,
				 0.5, 0.05);
	}
	assert_text_at(report_json(""), "peers.0.asked_by", "main.query");
}

Test(languages, cpp_and_rust_mutexes)
{
	static const char *const builds[] = {
		"g++ -O2 -g -pthread $SOURCES/turns.cc -o turns",
		"rustc -O $SOURCES/turns.rs -o turns",
	};

	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		must(builds[i]);
		record_and_end(start("./turns"), 1.5);
		assert_holds_nine_tenths("hold_long", "hold_short");
		assert_has(text_at(report_json(""), "locks.0.holder"), "hold_long");
	}
}

static struct job start_bank(int version, const char *options, const char *arguments)
{
	return start_printing(fmt("%s/bin/java %s Bank %s", jdk_home(version), options, arguments));
}

static void check_bank(int version, const char *options, const char *lock, const char *cause)
{
	record_and_end(start_bank(version, options, lock), 2);
	assert_holds_nine_tenths(";Bank.serve;Bank.audit;", ";Bank.serve;Bank.deposit;");
	assert_time_near(
		weight_matching(report_folded("--view wait --no-idle"), "getTask;.*\\[lock\\]$") /
			1e6,
		0, 0.05);

	json_t *report = report_json("");

	assert_text_at(report, "waiting.0.cause", cause);
	assert_text_at(report, "waiting.0.holder", "Bank.audit");
	assert_has(text_at(report, "waiting.0.function"), "Bank.");
	assert_text_at(report, "threads.0.name", "teller");
}

Test(languages, java_monitors_and_locks)
{
	static const int versions[] = { 8, DEFAULT_JDK, 25 };

	compile_java("Bank.java");
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		check_bank(versions[i], "", "monitor", "monitor");
		check_bank(versions[i], "", "reentrant", "lock");
	}
	check_bank(25, "-XX:+UseZGC", "reentrant", "lock");
}

Test(languages, java_deadlocks)
{
	static const int versions[] = { 8, 11, DEFAULT_JDK, 21, 25 };
	static const char *const locks[] = { "monitor deadlock", "reentrant deadlock" };

	compile_java("Bank.java");
	for (size_t i = 0; i < ARRAY_SIZE(versions) * ARRAY_SIZE(locks); i++) {
		record_and_end(start_bank(versions[i / 2], "", locks[i % 2]), 0.7);

		json_t *deadlock = json_at(report_json(""), "deadlocks.0");

		cr_assert(json_is_true(json_at(deadlock, "certain")), "Java %d, %s",
			  versions[i / 2], locks[i % 2]);
		assert_text_at(json_find(json_at(deadlock, "threads"), "name", "back"), "function",
			       "Bank.transfer");
	}
}
