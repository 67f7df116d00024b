/* record --heap, with each allocator and language. */
#include "support/heap.h"

SCRATCH_SUITE(heap);

static const char *const preloads[] = { "env LD_PRELOAD=libjemalloc.so.2",
					"env LD_PRELOAD=libtcmalloc_minimal.so.4",
					"env LD_PRELOAD=libmimalloc.so.2" };

Test(heap, each_allocator)
{
	for (size_t i = 0; i < ARRAY_SIZE(preloads); i++) {
		check_allocs(preloads[i]);
		check_leaky(preloads[i], "50e6 800e6 1024 1000");
	}
}

Test(heap, an_allocator_that_is_linked_in)
{
	static const char *const links[] = { "-static", "-l:libjemalloc.a -lm" };

	for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
		must(fmt("gcc -O2 -D_GNU_SOURCE $SOURCES/../allocs.c %s -o allocs", links[i]));
		must("ebprof record --heap ./allocs");
		assert_near(heap_mb(report_folded("--view leaks"), "keep_calloc"), 1, 0.01);
		assert_lacks(report_folded("--view leaks"), "drop_");
	}
}

/* mimalloc's operator new aborts where it should throw. */
Test(heap, operator_new_is_counted_once_and_may_throw)
{
	static const char *const kinds[] = { "object", "array", "aligned", "nothrow" };

	must("g++ -O2 -std=c++17 $SOURCES/news.cc -o news");
	for (size_t i = 0; i < 3; i++) {
		cr_assert_str_eq(must(fmt("ebprof record --heap --heap-budget 100 %s ./news",
					  i ? preloads[i - 1] : ""))
					 .out,
				 "10");

		const char *leaks = report_folded("--view leaks");
		const char *all = report_folded("--view alloc");

		for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
			assert_near(heap_mb(all, fmt("keep_%s", kinds[kind])), 10, 2);
			assert_between(heap_mb(leaks, fmt("keep_%s", kinds[kind])), 6, 12);
		}
		assert_lacks(leaks, "drop_");
	}
}

Test(heap, rust)
{
	must("rustc -O $SOURCES/forgets.rs && ebprof record --heap --heap-budget 100 ./forgets");
	assert_near(amount_of(report_json("--view leaks"), "forgets::forget", "self"), 10e6, 2e6);
	assert_lacks(report_folded("--view leaks"), "grow");
	assert_has(report_folded("--view alloc"), "forgets::grow");
}

Test(heap, a_native_leak_leads_to_its_script)
{
	check_native_leak("/usr/bin/python3 $SOURCES/leaks.py");
	check_native_leak("ruby $SOURCES/leaks.rb");
	check_native_leak("node $SOURCES/leaks.js");
}

Test(heap, go_allocates_and_never_leaks)
{
	must("go build -ldflags=-s $SOURCES/garbage.go && ebprof record --heap --heap-budget 100 ./garbage");

	json_t *report = report_json("--view alloc");

	assert_near(amount_of(report, "main.most", "total"), 300e6, 90e6);
	assert_near(amount_of(report, "main.some", "total"), 100e6, 40e6);
	assert_has(text_at(report, "heap.caveats"), "Objects of Go are collected");
	cr_assert_lt(amount_of(report_json("--view leaks"), "main.most", "total"), 5e6);
}

Test(heap, each_package_has_what_it_loaded_and_a_worker_what_it_copied)
{
	must("mkdir -p site-packages/big site-packages/small"
	     " && echo 'import small; table = b\"x\" * (30 << 20)' >site-packages/big/__init__.py"
	     " && echo 'table = bytearray(b\"x\") * (10 << 20)' >site-packages/small/__init__.py"
	     " && printf 'def scribble():\\n  table[::4096] = bytes(2560)\\n' >>site-packages/small/__init__.py"
	     " && PYTHONPATH=$PWD/site-packages ebprof record /usr/bin/python3 -c"
	     " 'import big, os; os.wait() if os.fork() else big.small.scribble()'");

	json_t *packages = json_at(report_json("--view memory --group package"), "memory.modules");
	json_t *big = json_find(packages, "module", "big");
	json_t *small = json_find(packages, "module", "small");

	assert_near(number_at(big, "grown_bytes.anon") / (1 << 20), 30, 1);
	assert_near(number_at(big, "total_bytes") / (1 << 20), 40, 1.5);
	assert_near(number_at(small, "grown_bytes.anon") / (1 << 20), 10, 1);
	assert_near(number_at(small, "grown_bytes.cow") / (1 << 20), 10, 1);
}
