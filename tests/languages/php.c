/* PHP, unmodified. Debian's own version is among the tests of every guest. */
#include "support/report.h"
#include "support/scripts.h"

SCRATCH_SUITE(php);

#define OPCACHE "-d opcache.enable_cli=1"
#define JIT     OPCACHE " -d opcache.jit=tracing -d opcache.jit_buffer_size=16M"

Test(php, with_and_without_opcache_and_its_jit)
{
	const char *newest = runtime_program("php", "8.5");

	check_php("php " OPCACHE);
	check_php("php " JIT);
	check_php(newest);
	check_php(fmt("%s " JIT, newest));
}

/* Each request takes 5 ms, and without opcache its names are freed as it ends. */
Test(php, the_workers_of_fpm_in_a_container)
{
	must("printf '[global]\\nerror_log = log\\n[www]\\nlisten = socket\\npm = static\\npm.max_children = 2\\n' >fpm.conf");
	for (int job = 0; job < 2; job++)
		must(fmt(
			"echo '<?php function job_%d() { for ($stop = hrtime(true) + 5e6; hrtime(true) < $stop;); } job_%d();' >file_%d.php",
			job, job, job));
	must("touch -d yesterday *.php && mkdir vendor && echo '<?php require $_GET[\"file\"];' >vendor/route.php");
	for (int has_opcache = 0; has_opcache < 2; has_opcache++) {
		struct job server = start(fmt(
			"unshare -mpf --kill-child $(ls /usr/sbin/php-fpm[0-9]*) -F -R -p $PWD -y fpm.conf -d opcache.enable=%d",
			has_opcache));

		await(fmt("test $(pgrep -c -P $(pgrep -P %d)) = 2", server.pid));

		struct job recorder =
			start_recorder(fmt("-F 999 -p $(pgrep -d, -P $(pgrep -P %d))", server.pid));

		must("for i in $(seq 80); do REQUEST_METHOD=GET SCRIPT_FILENAME=$PWD/vendor/route.php QUERY_STRING=file=$PWD/file_$((i / 2 % 2)).php cgi-fcgi -bind -connect socket; done");
		must(fmt("kill -INT %d", recorder.pid));
		finish(recorder);
		must(fmt("kill $(pgrep -P %d)", server.pid));
		finish(server);

		const char *own = report_folded("-l --only-mine");

		for (int job = 0; job < 2; job++) {
			assert_stacks(
				own, fmt("job_%d", job), 100,
				fmt("^[^;]*;\\{main\\} \\(file_%d.php:1\\);job_%d \\(file_%d.php:1\\)$",
				    job, job, job));
			assert_time_near(weight_matching(own, fmt("job_%d", job)) / 1000, 0.2,
					 0.05);
		}
	}
}

Test(php, generators_that_delegate_are_on_the_stack_in_order)
{
	const char *programs[] = { "php", runtime_program("php", "8.5") };

	must("echo '<?php function inner() { for ($i = 0; $i < 3e7; $i++); yield; } function middle() { yield from inner(); }\n"
	     "function outer() { yield from middle(); } usleep(50000); foreach (outer() as $item);' >delegate.php");
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		must(fmt("ebprof record %s delegate.php", programs[i]));
		assert_stacks(report_folded("--only-mine"), "inner", 100,
			      ";\\{main\\};outer;middle;inner$");
	}
}
