#include "support/heap.h"

double heap_mb(const char *folded, const char *function)
{
	return weight_matching(folded, fmt(";%s(;|$)", function)) / 1e6;
}

void check_allocs(const char *prefix)
{
	static const char *const ways[] = { "malloc",        "calloc",  "posix_memalign",
					    "aligned_alloc", "realloc", "large",
					    "mmap" };

	must(fmt("ebprof record --heap --heap-budget 100 -- %s allocs", prefix));

	const char *leaks = report_folded("--view leaks"), *all = report_folded("--view alloc");

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		cr_assert_float_eq(heap_mb(leaks, fmt("main;keep_%s", ways[i])), 1, 0.01,
				   "%s: %s in:\n%s", prefix, ways[i], leaks);
	assert_near(heap_mb(leaks, "keep_in_child"), 1, 0.01);
	assert_lacks(leaks, "drop_");
	assert_near(heap_mb(all, "drop_on_another_thread"), 1, 0.01);
	assert_near(heap_mb(all, "drop_by_exec"), 1, 0.01);
	assert_near(heap_mb(all, "drop_large"), 1, 0.01);
	assert_stacks(all, "keep_|drop_", 100, FROM_MAIN "(keep|drop)_");
}

void check_leaky(const char *prefix, const char *arguments)
{
	struct job job = start(fmt("%s leaky 600 %s", prefix, arguments));

	await(fmt("grep -qx leaky /proc/%d/comm", job.pid));
	must(fmt("ebprof record --heap -d 2 -p %d; kill %d", job.pid, job.pid));
	cr_assert_gt(number_at(report_json("--view leaks"), "heap.bursts"), 0);
	assert_stacks(report_folded("--view leaks"), ".", 90, FROM_MAIN "leak$");
	assert_stacks(report_folded("--view alloc"), ".", 80, FROM_MAIN "churn$");
}

void check_native_leak(const char *command)
{
	struct job job = start(command);

	await(fmt("grep -q ready %s", job.out_path));
	must(fmt("ebprof record --heap -d 1.5 -p %d; kill %d", job.pid, job.pid));

	json_t *top = json_array_get(json_at(report_json("--view leaks"), "heap.functions"), 0);

	assert_has(json_string_value(json_at(top, "caller")) ?: text_at(top, "function"), "forget");
	assert_stacks(report_folded("--view leaks"), "forget", 100, "^[^;]+;(_start|clone3?);");
	assert_has(report_folded("--view alloc"), "finish;");
}
