/* Containers of a real Podman, and units, on a node whose cgroups and storage are the test's own.
 */
#include "support/report.h"

#define PODMAN "podman --log-level error run -d --rootfs "

SCRATCH_SUITE(containers);

static struct result on_node(const char *script)
{
	must(fmt("cat >script <<'END'\nset -e\n%s\nEND", script));
	return must("$SOURCES/private-node timeout 60 sh script");
}

Test(containers, are_found_by_name_or_id_and_named_in_reports)
{
	struct result result = on_node(
		"id=$(" PODMAN
		"--name orders --cgroup-parent /all /run/rootfs /bin/shares 200)\n" PODMAN
		"--name app --cgroup-parent /all --annotation io.kubernetes.container.name=app "
		"--annotation io.kubernetes.pod.name=web-0 --annotation io.kubernetes.pod.namespace=shop "
		"/run/rootfs /bin/busybox sh -c 'while :; do :; done'\n"
		"ebprof record -d 0.5 -F 499 --container orders -o name.data\n"
		"ebprof record -d 0.5 -F 499 --container $(echo $id | cut -c-12) -o id.data\n"
		"ebprof record -d 0.5 -F 499 --container web-0/app -o pod.data\n"
		"ebprof record -d 0.5 -F 499 --cgroup /sys/fs/cgroup/all\n"
		"! ebprof record --container order");

	assert_stacks(report_folded("name.data"), ".", 100, "^shares;");
	assert_stacks(report_folded("id.data"), "checksum", 100, FROM_MAIN);
	assert_stacks(report_folded("pod.data"), ".", 100, "^busybox;");
	assert_has(result.err, "no running container is named 'order'; those that run are ");
	assert_has(result.err, "shop/web-0/app");
	assert_stacks(report_folded("--container orders"), ".", 100, "^shares;");
	assert_stacks(report_folded("--pod web-0"), ".", 100, "^busybox;");
	assert_stacks(report_folded("--namespace shop"), ".", 100, "^busybox;");
	assert_text_at(json_find(json_at(report_json(""), "workloads"), "container", "app"), "pod",
		       "web-0");
	assert_has(must("ebprof report").out, "orders");
}

Test(containers, one_is_followed_when_it_is_replaced)
{
	on_node("ebprof record --rotate 0.5 -F 499 -o kept --container orders & recorder=$!\n"
		"for life in 1 2; do\n" PODMAN "--name orders /run/rootfs /bin/shares 200\n"
		"until ebprof report --format folded --process $(podman inspect -f '{{.State.Pid}}' orders) kept | grep -q checksum; do sleep 0.1; done\n"
		"podman rm -f -t 0 orders\n"
		"done\n"
		"kill $recorder; wait $recorder");
	cr_assert_geq(json_array_size(json_at(report_json("kept"), "processes")), 2);
}

Test(containers, a_unit_is_found_with_or_without_its_suffix)
{
	on_node("for program in shares maze; do\n"
		"mkdir -p /sys/fs/cgroup/system.slice/$program.service\n"
		"$program 200 & echo $! >/sys/fs/cgroup/system.slice/$program.service/cgroup.procs\n"
		"done\n"
		"ebprof record -d 0.5 -F 499 --unit shares -o unit.data\n"
		"ebprof record -d 0.5 -F 499 --cgroup /sys/fs/cgroup/system.slice");
	assert_stacks(report_folded("unit.data"), ".", 100, "^shares;");
	assert_stacks(report_folded("--unit maze.service"), ".", 100, "^maze;");
}
