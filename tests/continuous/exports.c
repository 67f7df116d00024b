/* --push against a stand-in for the server, and --metrics against promtool. */
#include "support/server.h"

#define ROTATE "ebprof record --rotate 0.5 -F 499 -o kept "

SCRATCH_SUITE(exports);

static const char *start_store(const char *scheme, const char *answers)
{
	struct job store = start(fmt("python3 $SOURCES/../../continuous/ingest.py %s", answers));

	await(fmt("test -s %s", store.out_path));
	return fmt("%s://127.0.0.1:%s", scheme, must(fmt("cat %s", store.out_path)).out);
}

static json_t *request(int number)
{
	return parse_json(must(fmt("cat %d.json", number)).out);
}

/* As Go's own pprof reads all that the store has. */
static double stored_s(const char *function)
{
	return strtod(
		must(fmt("go tool pprof -top -unit s *.pprof | awk '$6 == \"%s\" { print $4 }'",
			 function))
			.out,
		NULL);
}

static double metric(const char *name)
{
	return strtod(must(fmt("grep -F '%s ' e.prom | tail -n 1 | grep -o '[^ ]*$'", name)).out,
		      NULL);
}

Test(exports, every_period_is_pushed_with_its_labels)
{
	must("printf '\\357\\273\\277secret \\r\\n' >token");
	must(fmt(
		ROTATE
		"--push %s/ --push-token token --push-tenant team --node n1 --label env=a-b shares 1.5",
		start_store("http", "200")));
	assert_text_at(request(1), "path", "/ingest");
	assert_text_at(request(1), "name", "shares{node=n1,env=a-b}");
	assert_text_at(request(1), "format", "pprof");
	assert_text_at(request(2), "Authorization", "Bearer secret");
	assert_text_at(request(2), "X-Scope-OrgID", "team");
	assert_near(strtod(text_at(request(1), "from"), NULL),
		    number_at(json_array_get(json_at(report_json("kept"), "recordings"), 0),
			      "start_unix_s"),
		    1);
	assert_near(stored_s("parse"), amount_of(report_json("kept"), "parse", "total"), 0.03);
	must("! for f in kept/*; do ebprof dump $f; done | grep secret");
}

Test(exports, tls_is_verified)
{
	must("openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=store "
	     "-addext subjectAltName=IP:127.0.0.1 && echo user:password >token");

	const char *push = fmt("--push %s --push-token token", start_store("https", "200"));

	assert_has(must(fmt("ebprof record %s shares 0.1", push)).err, "--push-ca");
	must("test ! -e 1.json");
	must(fmt("ebprof record %s --push-ca cert.pem shares 0.1", push));
	assert_text_at(request(1), "Authorization", "Basic dXNlcjpwYXNzd29yZA==");
}

Test(exports, a_failure_is_retried_and_a_refusal_is_counted)
{
	struct result result = must(fmt(ROTATE "--push %s --metrics e.prom shares 3",
					start_store("http", "400 503 503 200")));

	assert_has(result.err, "answered 400");
	assert_has(result.err, "1 profile dropped");
	assert_near(stored_s("parse"),
		    amount_of(report_json("$(ls kept/* | sed 1d)"), "parse", "total"), 0.03);
	cr_assert_eq(metric("ebprof_push_profiles_total{outcome=\"dropped\"}"), 1);
	cr_assert_eq(metric("ebprof_push_failures_total"), 3);
}

Test(exports, a_server_that_never_answers_costs_no_samples)
{
	struct result result =
		must(fmt(ROTATE "--push %s shares 1.5", start_store("http", "never")));

	assert_has(result.err, "dropped, and 0 sent");
	assert_time_near(number_at(report_json("kept"), "total"), 1.5, 0.1);
	cr_assert_eq(number_at(report_json("kept"), "samples.lost"), 0);
}

Test(exports, bad_options_are_refused_before_recording)
{
	must("printf '\\377\\376s\\0e\\0' >wide && printf 'a\\nb\\n' >two");
	assert_fails(ROTATE "--push localhost:4040 true", 125, "such as http://");
	assert_fails(ROTATE "--push http://127.0.0.1:1 --push-token wide true", 125, "UTF-8");
	assert_fails(ROTATE "--push http://127.0.0.1:1 --push-token two true", 125, "one line");
	assert_fails(ROTATE "--push http://127.0.0.1:1 --push-token no true", 125, "No such file");
	assert_fails(ROTATE "--metrics . true", 125, "regular file");
	assert_fails("ebprof record --metrics ebprof.data true", 125, "ends in .prom");
	assert_has(run(ROTATE "--label 'a b=c' true").err, "--label");
	must("test ! -e kept");
}

Test(exports, metrics_pass_promtool)
{
	int slow = start_server("tcp", 20), fast = start_server("tcp", 0);

	must(fmt("ebprof record --metrics e.prom --label env=test client block 10 tcp:%d tcp:%d",
		 slow, fast));
	must("$RUNTIMES/servers/usr/bin/promtool check metrics <e.prom");
	cr_assert_eq(
		metric(fmt(
			"ebprof_peer_replies{peer=\"127.0.0.1:%d\",protocol=\"tcp\",direction=\"outbound\",env=\"test\"}",
			slow)),
		10);
	assert_between(metric("ebprof_thread_seconds{state=\"network\",env=\"test\"}"), 0.19,
		       metric("ebprof_period_seconds{env=\"test\"}"));
}
