/* record --heap, on a JVM with its default options. */
#include "support/heap.h"

#include "support/java.h"

SCRATCH_SUITE(heap);

Test(heap, objects_are_allocations_and_native_memory_leaks)
{
	static const int versions[] = { 8, DEFAULT_JDK, 25 };

	compile_java("Leaks.java");
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		check_native_leak(fmt("%s/bin/java -cp . Leaks", jdk_home(versions[i])));

		const char *all = report_folded("--view alloc");

		assert_between(heap_mb(all, "Leaks.most") / heap_mb(all, "Leaks.some"), 1.5, 8);
		cr_assert_lt(heap_mb(report_folded("--view leaks"), "Leaks.most"), 1);
		assert_has(text_at(report_json("--view leaks"), "heap.caveats"),
			   "Objects of Java are collected");
	}
}
