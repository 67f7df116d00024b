/* ebprof fleet and the playbook, against real sshd processes. */
#include <signal.h>

#include "fleet/sshd.h"

#define HOSTS 9

SCRATCH_SUITE(fleet);

/* node3 is throttled, and node8 is down. */
static void add_fleet(struct job hosts[HOSTS + 1])
{
	for (int i = 1; i <= HOSTS; i++)
		hosts[i] = add_host(fmt("node%d", i), i == 8 ? "down" : "",
				    i == 3 ? tight_quota() : NULL);
}

/* The other nodes share two cores, so they may truly be in each other's way. */
static void assert_throttled_is_named(const char *json, size_t count)
{
	json_t *nodes = json_at(parse_json(json), "nodes"), *node;
	size_t index;

	cr_assert_eq(json_array_size(nodes), count);
	json_array_foreach (nodes, index, node)
		cr_assert_eq(text_equal(verdict_besides_steal(node), "cpu-throttled"),
			     text_equal(json_string_value(json_at(node, "node")), "node3"), "%s",
			     must("ebprof diagnose run").out);
}

static double start_spread_s(const char *files)
{
	json_t *recording;
	double first = 1e18, last = 0;
	size_t index;

	json_array_foreach (json_at(report_json(files), "recordings"), index, recording) {
		first = MIN(first, number_at(recording, "start_unix_s"));
		last = MAX(last, number_at(recording, "start_unix_s"));
	}
	return last - first;
}

/* The most hosts that -v shows between the start of one stage and the end of another. */
static int most_at_once(const char *log, const char *first, const char *last)
{
	const char *beginning = fmt(": %s: begins", first), *end = fmt(": %s: SUCCESS", last);
	char *rest = fmt("%s", log);
	int now = 0, most = 0;

	for (const char *line; (line = strsep(&rest, "\n")); most = MAX(most, now))
		now += !!strstr(line, beginning) - !!strstr(line, end);
	return most;
}

Test(fleet, names_the_throttled_host_though_others_fail)
{
	struct job hosts[HOSTS + 1];

	add_fleet(hosts);
	must("printf '\\357\\273\\277# consumers\\r\\nnode[1-9]\\r\\n\\r\\nnode2\\r\\n' >hosts.txt");

	struct job job = start(FLEET "--hosts hosts.txt --comm consumer -d 4 --format json -v");

	await("ebprof timeline run/node9.data.partial | grep -q target.cpu");
	signal_on(hosts[9], "KILL", "sshd");

	struct result result = finish(job);

	cr_assert_eq(result.status, 3, "%s", result.err);
	assert_has(result.err, "ebprof: node8: ssh: connect to host");
	assert_has(
		result.err,
		"ebprof: node9: the connection was lost; what it had recorded is in run/node9.data.partial");
	assert_throttled_is_named(result.out, 7);
	cr_assert_eq(most_at_once(result.err, "probing", "probing"), 1);
	cr_assert_null(strstr(strstr(result.err, ": probing"), ": waiting to probe: begins"));
	assert_between(start_spread_s("run/*.data"), 0, 0.5);
	cr_assert(json_is_array(json_at(report_json("run/node1.data"), "recordings.0.probes")));
	assert_time_between(number_at(report_json("run/node9.data.partial"), "duration_s"), 0.4,
			    3.9);
	for (int i = 1; i <= 7; i++)
		assert_left_clean(fmt("node%d", i), hosts[i]);
	must("test -z \"$(find node9/tmp -mindepth 1)\"");

	must("cksum run/node[1-6].data >before && sed -i 's/Host node[89]/Host gone/' config");
	add_host("node8", "", NULL);
	add_host("node9", "", NULL);
	must("truncate -s 2000 run/node7.data");
	result = must(FLEET
		      "--hosts hosts.txt --comm consumer -d 4 --no-probe --resume --format json");
	assert_has(result.err, "recording 3 hosts");
	assert_throttled_is_named(result.out, 9);
	must("cksum run/node[1-6].data | cmp - before");
}

Test(fleet, each_failure_gets_one_line_with_its_cause)
{
	struct job plain = add_host("plain", "", NULL), noexec = add_host("noexec", "noexec", NULL);
	struct job empty = add_host("empty", "empty", NULL);

	add_host("installed", "installed", NULL);
	add_host("riscv", "riscv empty", NULL);
	add_host("stranger", "empty", NULL);
	must("sed -i '$d' known_hosts");
	signal_on(add_host("hung", "empty", NULL), "STOP", "sshd");

	struct result result = run(
		FLEET
		"--hosts ops@plain,guest@plain,nobody@plain,noexec,installed,empty,riscv,stranger,hung "
		"--comm consumer -d 1 --no-probe --timeout 6 --log-dir logs");

	cr_assert_eq(result.status, 3, "%s", result.err);
	assert_has(result.err, "guest@plain: sudo: a password is required; allow sudo");
	assert_has(result.err, "Permission denied (publickey");
	assert_has(result.err, "empty: no running process is named 'consumer'");
	assert_has(result.err, "riscv: it is Linux riscv64");
	assert_has(result.err, "stranger: Host key verification failed; connect once");
	assert_has(result.err, "hung: no answer for 6 s while connecting");
	assert_has(result.err, "6 of 9 hosts failed");
	assert_has(result.out, "3 nodes");
	cr_assert_str_eq(
		json_string_value(json_at(report_json("run/ops@plain.data"), "recordings.0.node")),
		"ops@plain");
	assert_has(must("cat logs/status_summary.log").out, "SUCCESS  noexec: recording\n");
	assert_has(must("cat logs/status_summary.log").out, "SUCCESS  diagnose\nFAILURE  overall");
	assert_fails(
		must("grep -A4 'FAILURE  stranger: connecting' logs/failures_debug.log | sed -n 's/ *to repeat://p'")
			.out,
		255, "Host key verification failed");
	assert_left_clean("plain", plain);
	assert_left_clean("noexec", noexec);
	assert_left_clean("empty", empty);
}

Test(fleet, a_host_that_freezes_or_loses_its_process)
{
	struct job frozen = add_host("frozen", "", NULL), bereft = add_host("bereft", "", NULL);
	struct job job = start(FLEET "--hosts frozen,bereft --comm consumer -d 100 --timeout 5");

	await("test -s run/frozen.data.partial -a -s run/bereft.data.partial");
	signal_on(frozen, "STOP", "sshd");
	signal_on(bereft, "KILL", "consumer");

	struct result result = finish(job);

	cr_assert_eq(result.status, 1);
	assert_has(result.err, "frozen: no answer for 5 s while recording");
	assert_has(result.err,
		   "s: the target exited; what it had recorded is in run/bereft.data.partial");
	/* To the frozen host the network is cut, and nothing tells it so. */
	assert_left_clean("frozen", frozen);
}

Test(fleet, nothing_is_left_however_it_is_ended)
{
	static const int signals[] = { SIGINT, SIGHUP, SIGKILL };
	struct job host = add_host("a", "", NULL);

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct job job = start(FLEET "--hosts ops@a --comm consumer -d 100");

		await("ebprof timeline run/ops@a.data.partial | grep -q target.cpu");
		kill(job.pid, signals[i]);
		cr_assert_eq(finish(job).status, signals[i] == SIGKILL ? 128 + SIGKILL : 1);
		assert_left_clean("a", host);
		await("! pgrep -f -- \"^ssh .*ops@a exec sh\"");
		if (signals[i] != SIGKILL)
			cr_assert_str_empty(must("ebprof report run/ops@a.data.partial").err);
		must("rm -r run");
	}
}

Test(fleet, a_whole_window_counts_though_its_probe_is_lost)
{
	struct job hosts[] = { add_host("a", "", NULL), add_host("b", "", NULL) };
	struct job job = start(FLEET "--hosts a,b --comm consumer -d 1 -v");

	await(fmt("grep -q 'a: probing' %s", job.err_path));
	signal_on(hosts[1], "KILL", "sshd");

	struct result result = finish(job);

	cr_assert_eq(result.status, 3, "%s", result.err);
	assert_has(result.err, "run/b.data has its whole window, but no probes");
	assert_has(result.out, "2 nodes");
	result = run(FLEET "--hosts a,b --comm consumer -d 1 --resume");
	cr_assert_eq(result.status, 3, "%s", result.err);
	assert_has(result.err, "1 of 2 hosts already recorded");
}

Test(fleet, resume_refuses_recordings_that_were_made_otherwise)
{
	static const char *const cases[][2] = {
		{ "--comm broker -d 1", "run/a.data is of consumer (PID" },
		{ "--cgroup /consumer -d 1", ", not of /consumer" },
		{ "--comm consumer", " s long, not 30" },
		{ "--comm consumer -d 1 -F 49", "was made at 99 Hz, not 49" },
		{ "--comm consumer -d 1 --work file:said", "with --work bytes, not file:said" },
	};

	add_host("a", "", NULL);
	must(FLEET "--hosts a --comm consumer -d 1 --no-probe && cksum run/* >before");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_fails(fmt(FLEET "--hosts a --no-probe --resume %s", cases[i][0]), 1,
			     cases[i][1]);
	assert_has(must(FLEET "--hosts a --comm consumer -d 1 --no-probe --resume").err,
		   "1 of 1 host already recorded");
	must("cksum run/* | cmp - before");
}

Test(fleet, a_warning_of_the_hosts_is_passed_on_once_as_they_start)
{
	add_host("a", "", NULL);
	add_host("b", "", NULL);
	must("echo 40 3 >a/tmp/count && echo 50 3 >b/tmp/count");

	struct result result =
		must(FLEET "--hosts a,b --comm consumer -d 3 --no-probe --work file:/tmp/count -v");
	const char *warning = strstr(result.err, "ebprof: warning: ");

	cr_assert(warning, "%s", result.err);
	cr_assert(text_starts(warning, "ebprof: warning: a: --work took 40") ||
			  text_starts(warning, "ebprof: warning: b: --work took 50"),
		  "%s", warning);
	assert_has(warning, "a: recording: SUCCESS");
	assert_has(warning, "b: recording: SUCCESS");
	assert_lacks(warning + 1, "\nebprof: warning: ");
	assert_has(result.out, "a: While recording: --work took 40");
	assert_has(result.out, "b: While recording: --work took 50");
}

Test(fleet, a_closed_pipe_loses_no_recording)
{
	add_host("a", "", NULL);
	add_host("b", "", NULL);
	must("mkfifo pipe");

	const char *command = "exec 3<>pipe 4>pipe 3<&- && " FLEET
			      "--hosts a,b --comm consumer -d 1 --no-probe -v";

	assert_has(must(fmt("%s 2>&4", command)).out, "2 nodes");
	must("rm -r run");
	assert_fails(fmt("%s >&4", command), 1, "cannot write the output: Broken pipe");
	must("ebprof dump --verify run/a.data && ebprof dump --verify run/b.data");
}

Test(fleet, fan_out_is_bounded_and_jump_hosts_work)
{
	for (int i = 1; i <= 3; i++)
		add_host(fmt("node%d", i), "", NULL);
	must("echo 'ProxyJump node1' >>config");

	struct result result =
		must(FLEET "--hosts 'node[1-3]' --comm consumer -d 1 --no-probe --parallel 2 -v");

	cr_assert_eq(most_at_once(result.err, "connecting", "recording"), 2);
	assert_has(result.err, "batches of 2");
	assert_has(result.out, "3 nodes");
}

Test(fleet, a_name_is_never_an_option_or_shell)
{
	struct job host = add_host("a", "", NULL);

	assert_fails(FLEET "--hosts a --comm '$(touch /tmp/x);`touch /tmp/x`\"' -d 1", 1,
		     "no running process is named '$(touch");
	assert_fails(FLEET "--hosts a --comm=-a -d 1", 1, "no running process is named '-a'");
	assert_fails(FLEET "--hosts=-oProxyCommand=id --comm consumer", 2, "is no host");
	assert_fails(FLEET "--hosts 'a$(id)' --comm consumer", 2, "is no host");
	assert_left_clean("a", host);
}

Test(fleet, the_static_program_stands_alone)
{
	add_host("a", "", NULL);
	must("mkdir alone && cp \"$(which ebprof-static)\" alone/ebprof && ! ldd alone/ebprof");
	must("alone/" FLEET "--hosts a --comm consumer -d 0.5 --no-probe");
	assert_has(must("alone/ebprof record --user nobody id").out, "uid=65534");
	must("cp \"$(which ebprof)\" alone/ebprof");
	assert_fails("alone/" FLEET "--hosts a --comm consumer", 1, "make static");
	must("test -e run/a.data.old && ! test -e run/a.data");
}

Test(fleet, the_playbook_does_the_same)
{
	struct job hosts[HOSTS + 1];

	add_fleet(hosts);
	must("printf '%s\\n' 'node1 ansible_user=ops' 'node[2:8]' empty >inventory");

	struct job empty = add_host("empty", "empty", NULL);
	struct result result = run(
		"mkdir run && touch run/node8.data && HOME=$PWD ANSIBLE_LOCAL_TEMP=$PWD/.ansible ANSIBLE_PIPELINING=1 ANSIBLE_SSH_ARGS=\"-F $PWD/config\" LC_ALL=C.UTF-8 "
		"ansible-playbook -i inventory -f 9 \"$SOURCES\"/../../../scripts/fleet.yml "
		"-e ebprof_comm=consumer -e ebprof_duration=4 -e ebprof_output=run -e ansible_python_interpreter=/usr/bin/python3");

	cr_assert_eq(result.status, 2, "%s%s", result.out, result.err); /* some hosts failed */
	must("test -e run/node8.data.old");
	assert_has(result.out, "no running process is named 'consumer'");
	assert_throttled_is_named(must("ebprof diagnose --format json run").out, 7);
	assert_between(start_spread_s("run/*.data"), 0, 3);
	assert_left_clean("empty", empty);
	for (int i = 1; i <= 7; i++)
		assert_left_clean(fmt("node%d", i), hosts[i]);
}

/* The host only claims to be an arm64, so a program for this CPU stands in for that one's. */
Test(fleet, a_host_is_sent_the_program_for_its_cpu)
{
	const char *command = "./" FLEET "--hosts plain,arm --comm consumer -d 1 --no-probe";

	add_host("plain", "", NULL);
	add_host("arm", "arm", NULL);
	must("cp \"$(which ebprof)\" \"$(which ebprof-static)\" .");

	struct result result = run(command);

	assert_has(result.err, "arm: it needs a copy of ebprof for arm64");
	assert_has(result.err, "run 'make ARCH=arm64 static'");
	must("mkdir arm64 && mv ebprof-static arm64/");
	result = run(command);
	assert_has(result.err, "plain: it needs a copy of ebprof, and");
	cr_assert_gt(number_at(report_json("run/arm.data"), "samples.kept"), 0);
}

Test(fleet, a_host_whose_kernel_bpf_can_harm_does_without_and_says_why)
{
	add_host("node1", "", NULL);
	add_host("node2", "installed realtime", NULL);

	struct result result = run(FLEET "--hosts node1,node2 --comm consumer -d 1 --format json");

	assert_has(result.err, "BPF is not safe on Linux 6.6.15");
	assert_has(result.out, "boot Linux 6.6.84 or later");
	cr_assert(json_is_null(json_at(report_json("run/node2.data"), "threads")));
	cr_assert(json_is_array(json_at(report_json("run/node1.data"), "threads")));
}

Test(fleet, fetches_what_flight_recorders_have_kept)
{
	for (int i = 1; i <= 4; i++)
		add_host(fmt("node%d", i), "", i == 3 ? tight_quota() : NULL);
	must("for i in 1 2 3 4; do ssh -F config node$i "
	     "/run/test/ebprof record --comm consumer --rotate 2 -F 99 -d 6 -o /run/data/kept & done; wait");
	assert_throttled_is_named(
		must(FLEET "--hosts 'node[1-4]' --fetch /run/data/kept --from -4s --format json")
			.out,
		4);
	assert_near(number_at(report_json("run/node1.data"), "duration_s"), 4.25, 0.5);
	each_line (kind, "comm\ncgroup\ncontainer\nunit")
		assert_fails(fmt(FLEET "--hosts node1 --%s other --resume", kind), 1,
			     "not of other");
	assert_fails(FLEET "--hosts node1 --fetch /run/data/none -o other", 1, "/run/data/none");
}
