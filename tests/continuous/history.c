/* diagnose, with one node's folder. */
#include <signal.h>

#include "support/cgroup.h"
#include "support/report.h"

SCRATCH_SUITE(history);

static const char *verdict_in(const char *window)
{
	json_t *nodes =
		json_at(parse_json(must(fmt("ebprof diagnose --format json %s kept", window)).out),
			"nodes");
	json_t *latest = json_array_get(nodes, 0);

	for (size_t i = 1; i < json_array_size(nodes); i++)
		if (strcmp(text_at(json_array_get(nodes, i), "node"), text_at(latest, "node")) > 0)
			latest = json_array_get(nodes, i);
	return verdict_besides_steal(latest);
}

Test(history, a_node_is_judged_against_its_earlier_self)
{
	const char *cgroup = make_cgroup("cpu");
	struct job broker = start("env RATE=100 broker");

	await(fmt("test -s %s", broker.out_path));

	struct job consumer = start(
		in_cgroup(cgroup, fmt("env PORT=$(cat %s) INDEX_MIB=1 consumer", broker.out_path)));

	await(fmt("test -s %s", consumer.out_path));

	struct job recorder = start_recorder(fmt("--rotate 2 -F 499 -o kept -p %d", consumer.pid));

	await("test $(ls kept | wc -l) -ge 6");
	must(is_cgroup_v2(cgroup) ? fmt("echo 1000 100000 >%s/cpu.max", cgroup)
				  : fmt("echo 1000 >%s/cpu.cfs_quota_us", cgroup));
	await("test $(ls kept | wc -l) -ge 8");
	kill(recorder.pid, SIGINT);
	cr_assert_eq(finish(recorder).status, 0);
	cr_assert_str_eq(verdict_in("--from -3s"), "cpu-throttled");
	cr_assert_str_neq(verdict_in("--from 6 --to 9"), "cpu-throttled");
}
