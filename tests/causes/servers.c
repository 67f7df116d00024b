/* Real servers, as their distribution builds them, made slow in ways that are known. */
#include <signal.h>

#include "support/server.h"

SCRATCH_SUITE(servers);

/* PostgreSQL refuses to run as root. In this namespace root has another number, and keeps its
 * files. */
#define AS_USER  "unshare --map-user=65534 --map-group=65534 "
#define POSTGRES "$RUNTIMES/servers/usr/lib/postgresql/*/bin/"
#define PSQL     "psql -qX -h $PWD -U admin postgres"

static void stop(struct job recorder)
{
	kill(recorder.pid, SIGINT);
	cr_assert_eq(finish(recorder).status, 0);
}

Test(servers, postgresql_clients_queue_behind_a_backend_that_sleeps)
{
	must(AS_USER POSTGRES "initdb -N -U admin -D data");

	struct job server = start(AS_USER POSTGRES "postgres -D data -k $PWD -h '' -F");

	await(PSQL " -c 'create table t as select 1 n'");

	/* The backends are started later, and so are followed. */
	struct job recorder = start_recorder(fmt("-p %d -d 60", server.pid));

	must(PSQL " -c 'begin; update t set n = 2; select pg_sleep(2); commit' & sleep 0.5; "
		  "for i in 1 2 3 4 5 6; do " PSQL " -c 'update t set n = n + 1' & done; wait");
	stop(recorder);

	json_t *report = report_json(""), *cause = json_at(report, "waiting.0");

	assert_text_at(cause, "cause", "lock");
	/* One waits for the transaction, and the other five behind it for the row. */
	assert_text_at(cause, "function", "LockTuple");
	assert_time_between(number_at(cause, "time_s"), 5, 7.8);
	assert_time_near(
		number_at(json_find(json_at(report, "waiting"), "function", "pg_sleep"), "time_s"),
		2, 0.1);
	/* Each waiter's own timer wakes it once, to look for a deadlock. */
	assert_stacks(report_folded("--view wakers"), ";XactLockTableWait;.*woken by.;[a-z]", 90,
		      ";\\[woken by\\];postgres;.*;CommitTransactionCommand;.*;ProcLockWakeup;");
	assert_stacks(report_folded("--view wakers"), ";pg_sleep;", 90, ";\\[timer\\]$");
	assert_time_between(
		weight_matching(report_folded("--view holders"), ";CommitTransactionCommand;") /
			1e6,
		1.2, 9.5);
	/* The postmaster has nothing to do. */
	assert_between(number_at(report, "idle_s"), 1.8, number_at(report, "duration_s") + 0.5);
	assert_has(must("ebprof report --view wait").out, "%  postgres: admin postgres [local] ");
	must(fmt("ebprof record -p %d --tree -d 0.1", server.pid));
	assert_has(must("ebprof report --view wait").out, "%  postgres: checkpointer");
	kill(server.pid, SIGINT);
	finish(server);
}

Test(servers, nginx_has_one_slow_upstream_among_three)
{
	int ports[3];

	for (size_t i = 0; i < ARRAY_SIZE(ports); i++) {
		struct job upstream =
			start(fmt("/usr/bin/python3 $SOURCES/upstream.py %g", i == 1 ? 0.2 : 0));

		await(fmt("test -s %s", upstream.out_path));
		ports[i] = (int)strtol(must(fmt("cat %s", upstream.out_path)).out, NULL, 10);
	}
	must(fmt("cat >nginx.conf <<END\n"
		 "user root; daemon off; pid pid; events {}\n"
		 "http { access_log off; client_body_temp_path t; proxy_temp_path t;\n"
		 "fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;\n"
		 "upstream all { server 127.0.0.1:%d; server 127.0.0.1:%d; server 127.0.0.1:%d; }\n"
		 "server { listen unix:$PWD/front; location / { proxy_pass http://all; } } }\n"
		 "END",
		 ports[0], ports[1], ports[2]));

	struct job nginx =
		start("$RUNTIMES/servers/usr/sbin/nginx -p $PWD -e stderr -c nginx.conf");

	await(fmt("pgrep -P %d", nginx.pid));

	struct job recorder = start_recorder(fmt("-p %d --tree -d 60", nginx.pid));

	must("curl -sf --unix-socket front 'http://x/[1-15]' && sleep 0.5");
	stop(recorder);
	kill(nginx.pid, SIGTERM);
	finish(nginx);

	json_t *report = report_json(""), *slowest = json_at(report, "peers.0");

	assert_text_at(slowest, "peer", fmt("127.0.0.1:%d", ports[1]));
	cr_assert_eq(number_at(slowest, "replies"), 5);
	cr_assert_eq(number_at(slowest, "connects"), 5);
	assert_time_near(number_at(slowest, "reply_s.p50"), 0.21, 0.025);
	assert_time_between(
		number_at(peer_named(report, fmt("127.0.0.1:%d", ports[0])), "reply_s.p50"), 0,
		0.03);
	assert_stacks(report_folded("--view network"), "", 85,
		      fmt(";ngx_process_events_and_timers;.*;\\[peer 127.0.0.1:%d\\]$", ports[1]));
	assert_text_at(report, "processes.0.title", "nginx: worker process");
	assert_text_at(report, "waiting.0.cause", "peer");
	cr_assert_geq(number_at(report, "idle_s"), 0.45);
}

Test(servers, redis_is_busy_with_keys_and_its_helpers_are_idle)
{
	must("ln -s \"$(which redis-check-rdb)\" redis-server");

	struct job redis = start("./redis-server --port 0 --unixsocket s --save ''");

	await("redis-cli -s s eval \"for i = 1, 200000 do redis.call('set', i, i) end\" 0");
	start("redis-cli -s s -r -1 keys '*none*'");
	must(fmt("ebprof record -p %d -d 2", redis.pid));

	json_t *report = report_json(""), *threads = json_at(report, "threads");

	cr_assert_eq(number_at(threads, "0.tid"), redis.pid);
	cr_assert_geq(number_at(report, "time_s.lock"), 5);
	assert_near(number_at(report, "idle_by_state_s.lock"), number_at(report, "time_s.lock"),
		    0.05);
	cr_assert_geq(percent_of(report, "keysCommand", "total"), 80);
	assert_has(must("ebprof report | grep -A 1 '^Wall time' | tail -n 1").out, "  cpu ");
	assert_lacks(must("ebprof report").out, "\n  lock ");
}
