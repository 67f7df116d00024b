/* A small file that would take much memory is refused; a recording that is merely large is not. */
#include <zlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "recording/chunk.h"
#include "unit/forge.h"

SCRATCH_SUITE(limits);

#define REFUSAL_MIB 32
/* These are found out only while they are built. */
#define LATE_REFUSAL_MIB 640
#define INLINE_DEPTH     32

static const char *bounded(int mib, const char *arguments)
{
	return fmt("(ulimit -v %d; exec ebprof %s)", mib * 1024, arguments);
}

static void assert_refused(int mib, const char *arguments, const char *what)
{
	struct result result = run(bounded(mib, arguments));

	cr_assert_eq(result.status, 1, "%s: %s", arguments, result.err);
	assert_has(result.err, fmt(" %s, the limit for a file of ", what));
	assert_has(result.err, "EBPROF_NO_LIMITS=1");
}

static void assert_all_refuse(const char *what)
{
	static const char *const commands[] = { "report bomb",       "timeline bomb",
						"compare bomb bomb", "diagnose bomb",
						"dump bomb",         "dump --verify bomb" };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		assert_refused(REFUSAL_MIB, commands[i], what);
}

static void report_in_every_format(int mib, const char *path)
{
	for (const struct format *format = profile_formats; format->name; format++)
		must(bounded(mib, fmt("report %s --format %s -o out", path, format->name)));
}

/* Writes chunks that are full of one record. */
static void forge_bomb(struct record record, uint32_t chunks)
{
	int *types = keep(alloc_zeroed(chunks, sizeof(*types)));
	struct encoder encoder = {};

	while (encoder.bytes.count < CHUNK_MAX_BYTES / 2)
		record_encode(&encoder, &record);
	for (uint32_t i = 0; i < chunks; i++)
		types[i] = CHUNK_DEFINITIONS;
	forge_chunks("bomb", &encoder.bytes, types, chunks);
	vec_free(&encoder.bytes);
	vec_free(&encoder.fields);
}

static struct number_list longest_list(void)
{
	static uint64_t ones[RECORD_MAX_LIST];

	for (size_t i = 0; i < ARRAY_SIZE(ones); i++)
		ones[i] = 1;
	return (struct number_list){ ones, ARRAY_SIZE(ones) };
}

static void put(struct forge *forge, struct record record)
{
	writer_put(forge->writer, &record);
}

Test(limits, chunks_that_inflate_a_thousandfold)
{
	forge_bomb((struct record){ RECORD_NOTE, .note.text = fmt("%9000s", "") }, 100);
	assert_all_refuse("bytes of records");
}

Test(limits, headers_whose_bodies_overlap)
{
	uint32_t header[] = { 0x1dc49feb, FORMAT_VERSION, 0, CHUNK_MAX_BYTES, 0, 0, 0 };
	FILE *file = fopen("bomb", "we");

	header[6] = (uint32_t)crc32(0, (const uint8_t *)header, CHUNK_HEADER_BYTES - 4);
	for (int i = 0; i < 100000; i++)
		fwrite(header, sizeof(header), 1, file);
	fclose(file);
	assert_all_refuse("bytes of records");
}

Test(limits, too_many_records_of_any_type)
{
	for (enum record_type type = RECORD_START; type < RECORD_TYPE_LIMIT; type++) {
		forge_bomb((struct record){ .type = type }, 30);
		assert_refused(REFUSAL_MIB, "report --format html bomb", "records");
	}
	forge_bomb((struct record){ .type = RECORD_END }, 4);
	assert_all_refuse("records");
	assert_has(must("EBPROF_NO_LIMITS=1 ebprof dump bomb >out && tail -n 4 out").out,
		   " 524288 records");
}

Test(limits, disks_and_notes_past_theirs_are_left_out)
{
	struct forge forge = forge_begin("many");

	for (uint64_t id = 1; id <= 5000; id++) {
		const char *name = fmt("%zu", (size_t)id);

		put(&forge, (struct record){ RECORD_NOTE, .note = { name } });
		put(&forge,
		    (struct record){ RECORD_DISK, .disk = { id, name,
							    id == 1 ? longest_list()
								    : (struct number_list){} } });
		put(&forge, (struct record){ RECORD_DISK_USE, .disk_use.disk = id });
	}
	forge_end(&forge);

	CLEANUP(profile_cleanup) struct profile *profile = load("many", NULL);

	cr_assert_eq(profile->notes.count, 1000);
	cr_assert_eq(accounts_disk(&profile->accounts, "1")->members.count, 256);
	cr_assert(accounts_disk(&profile->accounts, "4096") &&
		  accounts_disk(&profile->accounts, "[unknown]"));
	cr_assert_null(accounts_disk(&profile->accounts, "4097"));
}

Test(limits, too_many_stacks)
{
	forge_bomb((struct record){ RECORD_STACK, .stack = { 1, 0, longest_list() } }, 20);
	assert_all_refuse("stacks");
}

/* The deepest stack, with the most inlined calls in each frame, in each of some processes. */
static void forge_deep_tree(uint64_t processes)
{
	struct forge forge = forge_begin("bomb");

	forge_stack(&forge, "f");
	for (uint64_t depth = 0; depth < INLINE_DEPTH; depth++)
		put(&forge, (struct record){ RECORD_PLACE, .place = { 1, depth, "g", "g.c", 1 } });
	put(&forge, (struct record){ RECORD_STACK, .stack = { 1, 0, longest_list() } });
	for (uint64_t id = 1; id <= processes; id++) {
		put(&forge, (struct record){ RECORD_THREAD,
					     .thread = { id, id, id, 0, fmt("%zu", (size_t)id), "",
							 "", NO_WORKLOAD } });
		put(&forge, (struct record){ RECORD_SAMPLE,
					     .sample = { id, RECORD_MAX_LIST, .weight_ns = 1 } });
	}
	put(&forge, (struct record){ RECORD_READINGS, .readings.span_ns = NS_PER_S });
	forge_end(&forge);
}

Test(limits, the_deepest_tree_is_drawn_in_every_format)
{
	forge_deep_tree(1);
	report_in_every_format(256, "bomb");
	must("ebprof compare --format svg bomb bomb -o out");
	cr_assert_eq(
		strtol(must("ebprof report --format folded bomb >out && tr -cd ';' <out | wc -c")
			       .out,
		       NULL, 10),
		2L * RECORD_MAX_LIST);
}

Test(limits, one_deep_stack_under_many_processes)
{
	forge_deep_tree(1500);
	assert_refused(LATE_REFUSAL_MIB, "report bomb", "paths of calls");
	assert_refused(LATE_REFUSAL_MIB, "compare --format svg bomb bomb", "paths of calls");
}

Test(limits, one_long_name_in_many_functions)
{
	struct forge forge = forge_begin("bomb");

	put(&forge, (struct record){ RECORD_MODULE,
				     .module = { 2, MODULE_LIBRARY, fmt("%16000s", ""), "" } });
	for (uint64_t id = 1; id <= 50000; id++) {
		put(&forge,
		    (struct record){ RECORD_FUNCTION, .function = { id, 2, "", "", id, 1 } });
		put(&forge, (struct record){ RECORD_FRAME, .frame = { id, .function = id } });
		put(&forge, (struct record){ RECORD_STACK, .stack = { id, 0, { &id, 1 } } });
		put(&forge, (struct record){ RECORD_SAMPLE, .sample = { 1, id, .weight_ns = 1 } });
	}
	put(&forge, (struct record){ RECORD_STATES, .states = { 1, 1, { &(uint64_t){ 1 }, 1 } } });
	put(&forge, (struct record){ RECORD_READINGS, .readings.span_ns = NS_PER_S });
	forge_end(&forge);
	assert_refused(LATE_REFUSAL_MIB, "report bomb", "bytes of names");
	assert_refused(LATE_REFUSAL_MIB, "diagnose bomb", "bytes of names");
}

Test(limits, a_timeline_of_gaps)
{
	struct forge forge = forge_begin("bomb");

	for (uint64_t i = 1; i <= 8000; i++) {
		put(&forge, (struct record){ RECORD_SERIES, .series = { 1, "x", "" } });
		put(&forge, (struct record){ RECORD_READINGS, i, .readings.span_ns = 1 });
	}
	forge_end(&forge);
	assert_refused(128, "timeline bomb", "values in its timeline");
}

/* What is written or allocated must not follow from a number in the file. */
Test(limits, absurd_ids_times_and_counts_cost_nothing)
{
	struct forge forge = forge_begin("absurd");
	uint64_t stack = forge_stack(&forge, "main;work"), most = UINT64_MAX;

	put(&forge, (struct record){ RECORD_THREAD, .thread = { most, most, most, most, "", "", "",
								NO_WORKLOAD } });
	put(&forge, (struct record){ RECORD_STACK, .stack = { most, most - 1, { &most, 1 } } });
	put(&forge, (struct record){ RECORD_SAMPLE, most,
				     .sample = { most, most, most, most, most / 4, most } });
	put(&forge,
	    (struct record){ RECORD_SAMPLE, .sample = { 1, stack, .weight_ns = most / 2 } });
	put(&forge,
	    (struct record){ RECORD_COUNTED, .counted = { "/opt/demo", "work", COUNT_EXACT } });
	put(&forge, (struct record){ RECORD_CALLS, .calls = { 2, 1, most } });
	put(&forge, (struct record){ RECORD_READINGS, most, .readings.span_ns = most });
	forge_end(&forge);
	report_in_every_format(REFUSAL_MIB, "absurd");
	must(bounded(REFUSAL_MIB, "timeline absurd"));
	must(bounded(REFUSAL_MIB, "compare absurd absurd"));
	must(bounded(REFUSAL_MIB, "diagnose absurd $SAMPLES/format-1-node.data"));
}

/* The most regular that a recorder writes: idle threads, at a steady beat, past the allowance. */
Test(limits, a_long_dull_recording_is_read)
{
	struct forge forge = forge_begin("dull");
	uint64_t seed = 1;

	for (uint64_t beat = 1; beat <= 600; beat++) {
		uint64_t span_ns = NS_PER_S / 2 + random_next(&seed) % NS_PER_MS,
			 state_ns[STATE_COUNT] = { [STATE_LOCK] = span_ns };

		forge.time_ns += span_ns;
		for (uint64_t thread = 1; thread <= 2000; thread++)
			put(&forge,
			    (struct record){
				    RECORD_STATES, forge.time_ns,
				    .states = { thread, span_ns, { state_ns, STATE_COUNT } } });
	}
	forge_end(&forge);
	assert_has(must("ebprof dump --verify dull").out, "states        1200000\n");
}
