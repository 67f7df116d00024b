/* record --heap, on programs that need no compiler or runtime. */
#include "support/heap.h"

#include "support/timeline.h"

SCRATCH_SUITE(heap);

static void need_real_speed(void)
{
	if (getenv("IS_EMULATED"))
		cr_skip_test("an emulated CPU cannot allocate at these rates");
}

Test(heap, every_way_to_allocate)
{
	check_allocs("");
	must("ebprof report --view leaks >text && grep -E '^ +977 KiB +exact +20 .* keep_calloc$' text");
	assert_has(must("cat text").out, "every free was seen");
}

/* A freed block's address is soon in use again, with the same bytes, or taken by the real leak. */
Test(heap, churn_that_looks_like_the_leak_is_not_blamed)
{
	need_real_speed();
	check_leaky("", "50e6 800e6 1024 1");
	check_leaky("", "50e6 800e6 1024 10000");
}

Test(heap, a_leak_has_its_size_and_its_line_on_the_timeline)
{
	need_real_speed();

	double leaked = strtod(must("ebprof record --heap leaky 2 50e6 800e6 16384 100").out, NULL);
	json_t *top = json_array_get(json_at(report_json("--view leaks"), "heap.functions"), 0);

	assert_text_at(top, "function", "leak");
	assert_near(number_at(top, "leaked.bytes"), leaked, 0.3 * leaked);
	cr_assert_lt(number_at(top, "leaked.least_bytes"), number_at(top, "leaked.bytes"));
	cr_assert_gt(number_at(top, "leaked.most_bytes"), number_at(top, "leaked.bytes"));
	assert_between(number_at(series(load_timeline(), "target.heap"), "peak"), leaked / 3,
		       1.5 * leaked);
}

Test(heap, what_is_freed_between_bursts_is_no_leak)
{
	/* It holds 200 MB until just before it exits. */
	must("ebprof record --heap leaky 1 0 -1 1024 200000");

	json_t *report = report_json("--view leaks");

	cr_assert_gt(number_at(report, "heap.bursts"), 0);
	cr_assert_gt(number_at(report, "heap.allocated.bytes"), 10e6);
	cr_assert_lt(number_at(report, "heap.leaked.bytes"), 0.1e6);
}

Test(heap, its_views_and_flags_need_it)
{
	assert_lacks(must("ebprof record --heap --cpu-only -o heap.data allocs").err, "warning");
	assert_near(heap_mb(report_folded("--view leaks heap.data"), "keep_mmap"), 1, 0.01);
	must("ebprof record true");
	assert_fails("ebprof report --view leaks", 1, "--heap");
	assert_fails("ebprof record --heap --heap-budget 0 true", 2, "--heap-budget");
}
