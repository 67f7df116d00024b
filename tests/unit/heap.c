/* The parts of --heap that need no kernel. */
#include <fcntl.h>

#include "arch/arch.h"
#include "base/random.h"
#include "recording/codec.h"
#include "sources/heap/leaks.h"
#include "sources/heap/mappings.h"
#include "support/shell.h"
#include "unit/exercise.h"

#define PAGES      64
#define STALE_BYTE 0xa5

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

/* The bursts see too few pages or too many, at random, so that each estimate of the rate errs. */
Test(heap, a_range_from_few_bursts_holds_the_truth_19_times_in_20)
{
	const uint64_t hits = 2000, gap_hits = 99 * hits, work_ns = 20;
	uint64_t random = 1;

	for (int bursts = 4; bursts <= 12; bursts += 2) {
		int misses = 0;

		for (int round = 0; round < 2000; round++) {
			struct pace pace = { .costs.emulated_ns = 1000 };
			struct span span = {};
			struct wire_span wire = {
				{ .cpu_ns = hits * (work_ns + 1200), hits },
				.gaps = { gap_hits * work_ns, .progress = { 99 * 200ULL } },
			};

			for (int i = 0; i < bursts; i++) {
				wire.bursts.progress[PROGRESS_PAGES] =
					(uint64_t)(random_between(&random, 0, 200) +
						   random_between(&random, 0, 200));
				pace_end_span(&pace, &span, &wire);
			}

			struct estimate scale = pace_scale(&pace, &span);

			misses += scale.least > 100 || scale.most < 100;
		}
		cr_assert_leq(misses, 120, "%d misses in 2000, with %d bursts", misses, bursts);
	}
}

enum {
	LEAK = 1,
	CHURN
};

static void add_leaked_mb(void *by_stack, const struct sample *sample, struct estimate scale,
			  bool is_unsure)
{
	((double *)by_stack)[sample->stack] +=
		is_unsure ? 0 : sample->drawn_bytes * scale.value / 1e6;
}

/* The process has grown by 100 MB. The churn is known to free, but 1000 MB of it look intact. */
static double churn_mb_beside(double leak_mb, bool is_alike)
{
	struct wire_heap heap = { .gaps = 12,
				  .allocations = 100000,
				  .pages = 100000000 / page_bytes() };
	CLEANUP(blocks_release) struct blocks blocks = { -1, .heap = &heap };
	struct span span = { .references = 1, .has_ended = true };
	double leaked_mb[CHURN + 1] = {};

	for (uint32_t i = 0; i < 200; i++) {
		uint32_t stack = i % 2 ? LEAK : CHURN;

		blocks_add(
			&blocks,
			(struct block){
				{ .stack = stack,
				  .burst = i % 3,
				  .span = span_hold(&span),
				  .drawn_bytes = 1e4 * (stack == LEAK ? leak_mb : 1000) },
				stack,
				4096ULL * (i + 1),
				{ i + 1, 1024, .fingerprint = is_alike ? 1 : 2 * stack + 1, i % 3 },
				.finding = FOUND_INTACT });
	}
	*(struct fates *)intern_row(&blocks.fate_keys, &blocks.fates, CHURN) =
		(struct fates){ 50, 50, 1 };
	leaks_each(&blocks, &(struct pace){}, 0, add_leaked_mb, leaked_mb);
	assert_near(leaked_mb[LEAK], leak_mb, 0.01);
	return leaked_mb[CHURN];
}

Test(heap, a_low_estimate_of_a_leak_is_no_evidence_against_churn_that_looks_like_it)
{
	for (int leak_mb = 40; leak_mb <= 130; leak_mb += 10)
		cr_assert_eq(churn_mb_beside(leak_mb, true), 0, "beside %d MB", leak_mb);
	cr_assert_gt(churn_mb_beside(1, true), 90);
	cr_assert_gt(churn_mb_beside(50, false), 30);
}

/* An allocation shares its struct with a leak, and must not seem unsure. */
Test(heap, no_record_keeps_a_field_of_the_one_before)
{
	uint8_t stale[sizeof(uint64_t)];

	memset(stale, STALE_BYTE, sizeof(stale));
	for (int type = 1; type < RECORD_TYPE_LIMIT; type++) {
		const uint8_t bytes[] = { (uint8_t)type, 0, 0 };
		struct decoder decoder = { .bytes = cursor_over(bytes, sizeof(bytes)) };
		struct record record;

		memset(&record, STALE_BYTE, sizeof(record));
		cr_assert(record_decode(&decoder, &record));
		cr_assert_null(memmem(&record, sizeof(record), stale, sizeof(stale)), "type %d",
			       type);
		vec_free(&decoder.numbers);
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
