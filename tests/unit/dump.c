/* ebprof dump shows all that a recording holds, and says where it is damaged. */
#include <jansson.h>

#include "base/clock.h"
#include "base/file.h"
#include "recording/chunk.h"
#include "recording/damage.h"
#include "unit/forge.h"

SCRATCH_SUITE(dump);

#define NASTY "a\"b\\ \033[2J\xff\n"

static void forge_run(void)
{
	struct forge forge = forge_begin("run");
	const struct record records[] = {
		{ RECORD_STEP, .step = { "attach", "pid 7", "ebprof record -p 7", "",
					 86401 * NS_PER_S, 2500 * NS_PER_US } },
		{ RECORD_STEP, .step = { "probe", "", "", NASTY, 86402 * NS_PER_S, NS_PER_S } },
		{ RECORD_THREAD, .thread = { 2, INT64_MAX, UINT64_MAX, UINT64_C(1) << 63, NASTY, "",
					     "", NO_WORKLOAD } },
		{ RECORD_WAIT, 1500 * NS_PER_MS,
		  .wait = { 1, 0, CUT_NO_RULE, STATE_LOCK, 9, .others_ns = 0 } },
		{ RECORD_WAIT, .wait = { 1, 0, 77, 88, 9, .others_ns = 0 } },
		{ RECORD_STATES, .states = { 1, 7, { (const uint64_t[]){ 3, 4 }, 2 } } },
	};

	forge_samples(&forge, "main;work", 3);
	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		writer_put(forge.writer, &records[i]);
	forge_end(&forge);
}

/* The caller releases the list. */
static json_t *parse_lines(const char *text)
{
	json_t *list = json_array();
	char *rest = fmt("%s", text);

	for (const char *line; (line = next_line(&rest)) && *line;)
		cr_assert(!json_array_append_new(list, json_loads(line, 0, NULL)), "no JSON: %s",
			  line);
	return list;
}

Test(dump, text_names_fields_and_values)
{
	forge_run();

	struct result result = must("ebprof dump run");

	assert_has(
		result.out,
		"   1.500000000 wait      thread=1 stack=0 cut=no_unwind_rule state=lock duration_ns=9 others_ns=0 ");
	assert_has(result.out, " cut=77 state=88 ");
	assert_has(result.out, " state_ns=[cpu:3,runqueue:4]\n");
	assert_has(result.out, " frames=[1,2]\n");
	assert_has(result.out, " tid=18446744073709551615 ");
	assert_has(result.out, " process_name=\"a\\\"b\\\\ \\x1b[2J\\xff\\x0a\" ");
	assert_has(
		result.out,
		"\nSteps\n1970-01-02T00:00:01.000Z ok       2.50 ms  attach: pid 7\n    repeat: ebprof record -p 7\n");
	assert_has(result.out, "FAILED       1 s  probe\n    cause:  a\"b");
	assert_has(result.out, "  sample              3\n");
	assert_has(result.out, "The file is whole.");
	assert_lacks(result.out, "\033");
	cr_assert_str_empty(result.err);
}

Test(dump, json_keeps_any_name_and_number)
{
	forge_run();

	const char *text = must("ebprof dump run -o run.json && cat run.json").out;
	json_auto_t *lines = parse_lines(text);
	json_t *summary = json_array_get(lines, json_array_size(lines) - 1);

	assert_has(
		text,
		"\"tgid\":9223372036854775807,\"tid\":\"18446744073709551615\",\"birth_ns\":\"9223372036854775808\"");
	assert_has(text, "\"process_name\":\"a\\\"b\\\\ \\\\x1b[2J\\\\xff\\\\x0a\"");
	assert_has(text, "\"state_ns\":{\"cpu\":3,\"runqueue\":4}");
	assert_has(text, "{\"type\":\"wait\",\"at_ns\":1500000000,");
	cr_assert_eq(json_integer_value(json_object_get(summary, "records")),
		     json_array_size(lines) - 1);
	cr_assert(json_is_true(json_object_get(summary, "whole")));
}

Test(dump, every_field_of_every_record_has_its_own_key)
{
	struct buffer records = {};

	for (enum record_type type = RECORD_START; type < RECORD_TYPE_LIMIT; type++)
		buffer_put(&records, (uint8_t[]){ (uint8_t)type, 0, 0 }, 3);
	forge_chunks("all", &records, (int[]){ CHUNK_END }, 1);
	vec_free(&records);

	json_auto_t *lines = parse_lines(must("ebprof dump --format json all").out);

	for (enum record_type type = RECORD_START; type < RECORD_TYPE_LIMIT; type++) {
		const struct layout *layout = record_layout(type);
		json_t *line = json_array_get(lines, type - RECORD_START);
		size_t fields = 0;

		while (layout->fields[fields].kind)
			fields++;
		cr_assert_str_eq(json_string_value(json_object_get(line, "type")), layout->name);
		cr_assert_eq(json_object_size(line), 2 + fields, "in %s", layout->name);
	}
}

Test(dump, what_a_later_version_adds_is_shown)
{
	forge_chunks("later", &(struct buffer){ (uint8_t[]){ 99, 4, 2, 1, 1 }, 5, 0 },
		     (int[]){ 77, CHUNK_END }, 2);

	const char *text = must("ebprof dump later").out;

	assert_has(text, "unknown   is_chunk=1 number=77 size_bytes=7\n");
	assert_has(text, "0.000000002 unknown   is_chunk=0 number=99 size_bytes=2\n");
	must("ebprof dump --verify later");
}

Test(dump, each_gets_a_folder_of_its_own)
{
	forge_run();
	must("for i in 1 2 3 4 5 6; do ebprof dump run dumps >>paths & pids=\"$pids $!\"; done; for pid in $pids; do wait $pid || exit; done");
	cr_assert_eq(
		strtol(must("sort -u paths | grep -Ec '^dumps/ebprof-dump-[0-9]{8}T[0-9]{6}Z-'")
			       .out,
		       NULL, 10),
		6);
	must("for folder in $(cat paths); do test $(stat -c %a $folder) = 700 && test $(grep -c ' sample ' $folder/records.txt) = 3 && grep -q 'repeat: ebprof' $folder/steps.txt && grep -q whole $folder/summary.txt || exit 1; done");

	json_auto_t *steps = parse_lines(
		must("folder=$(ebprof dump --format json run dumps) && cat $folder/steps.jsonl")
			.out);

	cr_assert_eq(json_array_size(steps), 2);
}

/* Events of one empty record each, and the end. Returns the size of a chunk. */
static long forge_even_chunks(uint32_t count)
{
	int *types = keep(alloc_zeroed(count, sizeof(*types)));

	for (uint32_t i = 0; i < count; i++)
		types[i] = i + 1 < count ? CHUNK_EVENTS : CHUNK_END;
	return (long)(forge_chunks("even",
				   &(struct buffer){ (uint8_t[]){ RECORD_SAMPLE, 0, 0 }, 3, 0 },
				   types, count) -
		      FILE_MAGIC_BYTES) /
	       count;
}

static void spoil(const char *path, long offset)
{
	AUTO_FCLOSE FILE *file = fopen(path, "r+e");

	cr_assert(file && !fseek(file, offset, SEEK_SET) && fputc('!', file) != EOF);
}

static const char *verdict(const char *arguments)
{
	struct result result = run(fmt("ebprof dump --verify %s", arguments));

	cr_assert_eq(result.status, 1);
	assert_has(result.err, "is damaged, first at byte");
	return result.out;
}

Test(dump, verify_says_where)
{
	long size = forge_even_chunks(8), start[8];

	for (int i = 0; i < 8; i++)
		start[i] = FILE_MAGIC_BYTES + i * size;
	assert_lacks(must("ebprof dump --verify even").out, "thread=");
	must(fmt("tail -c +9 even >headless; head -c %ld even >short", start[7]));
	assert_has(verdict("headless"), "signature is missing at byte 0");
	assert_has(verdict("short"), fmt("end chunk is missing at byte %ld", start[7]));
	spoil("even", start[1]);
	spoil("even", start[4] + CHUNK_HEADER_BYTES);
	spoil("even", start[5] + CHUNK_HEADER_BYTES);
	assert_has(verdict("even"),
		   fmt("  bytes %ld to %ld belong to no intact chunk\n"
		       "  chunk 1 is missing before byte %ld\n"
		       "  bytes %ld to %ld belong to no intact chunk\n"
		       "  chunks 4 to 5 are missing before byte %ld",
		       start[1], start[2] - 1, start[2], start[4], start[6] - 1, start[6]));
	assert_has(verdict("--format json even"),
		   fmt("{\"kind\":\"skipped_bytes\",\"offset\":%ld,\"size_bytes\":%ld}", start[4],
		       2 * size));
	assert_has(must("ebprof dump even").err, "warning: even is damaged");
	assert_has(verdict("even dumps"), "dumps/ebprof-dump-");
}

Test(dump, the_list_of_damage_is_bounded)
{
	long size = forge_even_chunks(4 * MAX_FLAWS);

	for (long i = 0; i < 4L * MAX_FLAWS; i += 2)
		spoil("even", FILE_MAGIC_BYTES + i * size);
	assert_has(verdict("even"), fmt(" %d chunks missing", 2 * MAX_FLAWS));
	assert_has(verdict("even"), fmt("  and %d more", 3 * MAX_FLAWS));
}

Test(dump, a_list_or_a_text_past_its_limit_is_damage)
{
	for (size_t excess = 0; excess <= 1; excess++) {
		struct encoder list = {};
		struct buffer text = {};
		size_t count = RECORD_MAX_LIST + excess, length = RECORD_MAX_TEXT_BYTES + excess;

		record_encode(&list,
			      &(struct record){
				      RECORD_STACK,
				      .stack.frames = { keep(alloc_zeroed(count, sizeof(uint64_t))),
							count } });
		buffer_put(&text, (uint8_t[]){ RECORD_NOTE, 0 }, 2);
		buffer_put_varint(&text, length + 1);
		buffer_put(&text, fmt("%*s", (int)length, ""), length + 1);
		forge_chunks("list", &list.bytes, (int[]){ CHUNK_END }, 1);
		forge_chunks("text", &text, (int[]){ CHUNK_END }, 1);
		assert_has(excess ? verdict("list") : must("ebprof dump --verify list").out,
			   excess ? "malformed" : "is whole");
		assert_has(excess ? verdict("text") : must("ebprof dump --verify text").out,
			   excess ? "malformed" : "is whole");
		vec_free(&list.bytes);
		vec_free(&list.fields);
		vec_free(&text);
	}
}

Test(dump, mistakes_are_explained)
{
	forge_run();
	assert_fails("ebprof dump", 2, "name a recording");
	assert_fails("ebprof dump run a b", 2, "at most one folder");
	assert_fails("ebprof dump run ''", 2, "at most one folder");
	assert_fails("ebprof dump run a -o b", 2, "name only one");
	assert_fails("ebprof dump run run", 1, "cannot make a folder in run");
	assert_fails("ebprof dump run -o run", 1, "will not overwrite");
	assert_fails("ebprof dump run -o /dev/full", 1, "No space");
	assert_fails("ebprof dump absent dumps", 1, "cannot open absent");
	must("test ! -e dumps");
}
