/* The parts of --heap that need no kernel. */
#include <fcntl.h>

#include "arch/arch.h"
#include "base/random.h"
#include "sources/heap/mappings.h"
#include "support/shell.h"
#include "unit/exercise.h"

#define PAGES 64

SCRATCH_SUITE(heap);

Test(heap, mappings_agree_with_a_table_of_pages)
{
	struct heap_mappings mappings = {};
	uint32_t owners[PAGES] = {};
	uint64_t random = 1, page = page_bytes();

	for (uint32_t step = 1; step < 2000; step++) {
		uint64_t first = random_next(&random) % PAGES;
		uint64_t count = 1 + random_next(&random) % MIN(PAGES - first, 12);
		bool is_mapping = random_next(&random) % 2;
		double bytes = 0, true_bytes = 0;

		if (is_mapping)
			mappings_add(&mappings, first * page,
				     &(struct sample){ .stack = step,
						       .size_bytes = count * page,
						       .drawn_bytes = (double)(count * page) });
		else
			mappings_remove(&mappings, first * page, count * page - 1);
		for (uint64_t i = first; i < first + count; i++)
			owners[i] = is_mapping ? step : 0;
		for (size_t i = 0; i < PAGES; i++)
			true_bytes += owners[i] ? (double)page : 0;
		vec_each (mapping, &mappings) {
			bytes += mapping->sample.drawn_bytes;
			for (uint64_t at = mapping->start; at < mapping->end; at += page)
				cr_assert_eq(owners[at / page], mapping->sample.stack);
		}
		assert_near(bytes, true_bytes, 1);
	}
	vec_free(&mappings);
}

/* A probe inside an instruction would corrupt the target. */
Test(heap, a_moved_probe_is_at_the_start_of_an_instruction)
{
	const char *libc = must("ldd /bin/sh | grep -o '/.*libc.so.6'").out;
	char *lines =
		fmt("%s",
		    must(fmt("objdump -d -j .text --no-show-raw-insn %s | grep -oE '^ +[0-9a-f]+:'",
			     libc))
			    .out);
	AUTO_CLOSE int fd = open(libc, O_RDONLY | O_CLOEXEC);
	CLEANUP(map_free) struct map starts = {};
	VEC(uint64_t) tried = {};
	size_t moved = 0, count = 0;

	for (char *line; (line = strsep(&lines, "\n"));) {
		map_set(&starts, strtoull(line, NULL, 16), true);
		if (count++ % 8 == 0)
			vec_push(&tried, strtoull(line, NULL, 16));
	}
	vec_each (offset, &tried) {
		uint64_t place = arch_cheap_probe(fd, *offset, NEEDS_RESULT).offset;

		moved += place > *offset;
		cr_assert(!place || map_get(&starts, place), "from %#lx to %#lx", *offset, place);
	}
	cr_assert_gt(moved, tried.count / 20);
	vec_free(&tried);
}

static struct estimate scale_after(uint64_t work_ns, uint64_t true_hit_ns, uint64_t hits_a_page)
{
	struct pace pace = { .costs.emulated_ns = 1000 };
	struct span span = {};
	const uint64_t hits = 2000, gap_hits = 99 * hits;
	const struct wire_span wire = {
		{ hits * (work_ns + true_hit_ns), hits, .progress = { hits / hits_a_page } },
		.gaps = { gap_hits * work_ns, .progress = { gap_hits / hits_a_page } },
	};

	for (int i = 0; i < 10; i++)
		pace_end_span(&pace, &span, &wire);
	return pace_scale(&pace, &span);
}

Test(heap, the_rate_between_bursts_is_within_its_range)
{
	for (uint64_t work_ns = 10; work_ns <= 100000; work_ns *= 10) {
		for (uint64_t hit_ns = 1100; hit_ns <= 1300; hit_ns += 100) {
			struct estimate timed = scale_after(work_ns, hit_ns, UINT64_MAX);

			assert_between(100, timed.least, timed.most);
			assert_near(scale_after(work_ns, hit_ns, 100).value, 100, 1);
		}
	}
}

Test(heap, the_sample_opens_whole)
{
	const char *path = fmt("%s/format-1-heap.data", getenv("SAMPLES"));

	must(fmt("ebprof dump --verify %s", path));
	assert_has(must(fmt("ebprof report --view leaks --format folded %s", path)).out,
		   ";main;leak ");
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		exercise_report(path, &(struct profile_options){ .view = view });
	exercise_timeline(path);
}
