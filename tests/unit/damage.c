/* A damaged recording gives what is readable and a warning, and never a wrong answer. */
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/random.h"
#include "profile/load.h"
#include "recording/chunk.h"
#include "recording/reader.h"
#include "unit/exercise.h"
#include "unit/forge.h"

SCRATCH_SUITE(damage);

static const char *const stacks[] = { "main;read", "main;parse;lex", "main;parse", "main;write" };
#define SAMPLES_EACH 5

static struct buffer intact_recording(void)
{
	struct forge forge = forge_begin("intact");
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		forge_samples(&forge, stacks[i], SAMPLES_EACH);
		writer_flush(forge.writer);
	}
	forge_end(&forge);

	AUTO_FCLOSE FILE *file = fopen("intact", "re");

	cr_assert(file && !stat("intact", &status));

	struct buffer bytes = { keep(alloc_zeroed((size_t)status.st_size, 1)),
				(size_t)status.st_size, 0 };

	cr_assert_eq(fread(bytes.items, 1, bytes.count, file), bytes.count);
	return bytes;
}

static struct profile *load_bytes(const uint8_t *bytes, size_t size, struct error *err)
{
	const char *path = "bytes";
	FILE *file = fopen(path, "we");

	cr_assert(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
	return profile_load(&path, 1, &(struct profile_options){}, err);
}

/* Each line is one of the true ones, or admits to what it does not know. */
static void assert_no_misreading(const struct profile *profile)
{
	char *rest = fmt("%s", rendered(render_folded, profile, NULL));

	for (const char *line; (line = next_line(&rest));) {
		bool is_true = strstr(line, "[unknown]") || strstr(line, "[truncated]");

		for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
			is_true |= text_equal(line, fmt("demo;%s %d", stacks[i], SAMPLES_EACH));
		cr_assert(is_true, "misread: %s", line);
	}
}

Test(damage, a_cut_at_every_length)
{
	struct buffer bytes = intact_recording();
	uint64_t kept = 0;

	for (size_t size = 0; size <= bytes.count; size++) {
		struct error err = {};
		CLEANUP(profile_cleanup)
		struct profile *profile = load_bytes(bytes.items, size, &err);

		if (!profile) {
			cr_assert(!kept && size < bytes.count / 4);
			assert_has(err.message, size ? "cut short" : "empty");
			continue;
		}
		cr_assert_eq(profile->damage.count, size < bytes.count);
		cr_assert_geq(profile->samples_kept, kept);
		cr_assert_eq(profile->samples_truncated, 0);
		assert_no_misreading(profile);
		kept = profile->samples_kept;
	}
	cr_assert_eq(kept, ARRAY_SIZE(stacks) * SAMPLES_EACH);
}

Test(damage, a_flip_of_every_byte)
{
	struct buffer bytes = intact_recording();
	uint64_t seed = 2;

	for (size_t at = 0; at < bytes.count; at++) {
		uint8_t flip = (uint8_t)(1 + random_next(&seed) % 255);
		struct error err = {};

		bytes.items[at] ^= flip;

		CLEANUP(profile_cleanup)
		struct profile *profile = load_bytes(bytes.items, bytes.count, &err);

		bytes.items[at] ^= flip;
		cr_assert(profile, "at %zu: %s", at, err.message);
		cr_assert_eq(profile->damage.count, 1, "no warning at %zu", at);
		cr_assert_geq(profile->samples_kept, (ARRAY_SIZE(stacks) - 1) * SAMPLES_EACH);
		cr_assert_eq(profile->samples_kept + profile->samples_lost,
			     ARRAY_SIZE(stacks) * SAMPLES_EACH);
		assert_no_misreading(profile);
	}
}

Test(damage, two_recordings_in_one_file_are_not_mixed)
{
	intact_recording();
	must("cat intact intact >twice");

	CLEANUP(profile_cleanup) struct profile *profile = load("twice", NULL);

	cr_assert_eq(profile->damage.count, 1);
	cr_assert_eq(profile->samples_kept, ARRAY_SIZE(stacks) * SAMPLES_EACH);
}

static struct profile *load_chunks(const struct buffer *records, const int *types, uint32_t count,
				   struct error *err)
{
	const char *path = "bytes";

	forge_chunks(path, records, types, count);
	return profile_load(&path, 1, &(struct profile_options){}, err);
}

Test(damage, what_a_later_version_adds_is_skipped)
{
	static const uint8_t records[] = {
		99,
		2,
		3,
		1,
		2,
		3, /* an unknown record */
		RECORD_SAMPLE,
		2,
		7,
		0,
		0,
		99,
		0,
		50,
		8,
		8, /* an unknown reason, and two more fields */
	};
	struct error err = {};
	CLEANUP(profile_cleanup)
	struct profile *profile =
		load_chunks(&(struct buffer){ (uint8_t *)records, sizeof(records), 0 },
			    (int[]){ 77, CHUNK_END }, 2, &err);

	cr_assert_eq(profile->damage.count, 0);
	cr_assert_eq(profile_total(profile), 50);
	cr_assert_eq(profile->cuts[CUT_OTHER], 1);
	cr_assert_eq(profile->duration_ns, 2);
}

static void render_every_way(const char *path)
{
	for (enum view_id view = VIEW_CPU; views[view].name; view++)
		exercise_report(path, &(struct profile_options){ .view = view,
								 .by_line = view % 2,
								 .by_address = view % 2,
								 .grouping = view == VIEW_WAIT
										     ? BY_PACKAGE
										     : BY_FUNCTION,
								 .keeps_moments = true });
	exercise_timeline(path);
	exercise_dump(path);
	exercise_analysis(fmt("%s/format-1-node.data", getenv("SAMPLES")), path);
}

Test(damage, nonsense_under_a_good_checksum_is_survived)
{
	uint64_t seed = 3;

	for (int round = 0; round < 300; round++) {
		struct buffer records = {};
		struct error err = {};

		for (int i = 0; i < 200; i++) {
			buffer_put(&records,
				   (uint8_t[]){ (uint8_t)(random_next(&seed) % RECORD_TYPE_LIMIT),
						(uint8_t)(random_next(&seed) % 128), 24 },
				   3);
			for (int field = 0; field < 24; field++)
				vec_push(&records, (uint8_t)(random_next(&seed) %
							     (random_next(&seed) % 200 ? 4 : 256)));
		}

		CLEANUP(profile_cleanup)
		struct profile *profile = load_chunks(&records, (int[]){ CHUNK_EVENTS }, 1, &err);

		cr_assert(profile, "%s", err.message);
		render_every_way("bytes");
		vec_free(&records);
	}
}

Test(damage, other_files_are_refused_by_name)
{
	static const char *const cases[][2] = {
		{ "PERFILE2 and so on", "perf report" },
		{ "gmon\1", "gprof PROGRAM" },
		{ "hello", "not an ebprof recording" },
		{ FILE_MAGIC "\xeb\x9f\xc4\x1d", "cut short" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error err = {};

		cr_assert_null(load_bytes((const uint8_t *)cases[i][0], strlen(cases[i][0]), &err));
		assert_has(err.message, cases[i][1]);
	}
}

Test(damage, a_newer_format_is_refused)
{
	struct buffer bytes = intact_recording();
	uint8_t *header = bytes.items + FILE_MAGIC_BYTES;
	struct error err = {};

	header[4]++;

	uint32_t crc = (uint32_t)crc32(0, header, CHUNK_HEADER_BYTES - 4);

	memcpy(header + CHUNK_HEADER_BYTES - 4, &crc, sizeof(crc));
	cr_assert_null(load_bytes(bytes.items, bytes.count, &err));
	assert_has(err.message, "use a newer ebprof");
}

/* Released recordings open whole for ever. Each sample has the stacks of its views beside it. */
Test(damage, none_in_the_sample_of_each_format)
{
	for (int version = 1; version <= FORMAT_VERSION; version++) {
		const char *stem = fmt("%s/format-%d", getenv("SAMPLES"), version);
		FILE *out = fopen("folded", "we");

		cr_assert(out);
		for (enum view_id view = VIEW_CPU; view <= VIEW_MEMORY; view++) {
			CLEANUP(profile_cleanup)
			struct profile *profile =
				load(fmt("%s.data", stem),
				     &(struct profile_options){
					     .view = view, .all_labels = true, .by_line = true });

			cr_assert_eq(profile->damage.count, 0);
			render_folded(out, profile, &(struct render_options){});
		}
		fclose(out);
		render_every_way(fmt("%s.data", stem));
		must(fmt("LC_ALL=C sort folded | diff - %s.folded >&2", stem));
	}
}

Test(damage, none_in_the_sample_made_without_bpf)
{
	const char *path = fmt("%s/format-1-perf.data", getenv("SAMPLES"));
	CLEANUP(profile_cleanup) struct profile *profile = load(path, NULL);

	cr_assert_eq(profile->damage.count, 0);
	cr_assert_eq(profile->accounts.refused, TRACE_BASIC);
	assert_has(rendered(render_folded, profile, NULL),
		   "[any thread];[kernel, not sampled]_[k] ");
	assert_has(must(fmt("ebprof dump %s", path)).out, "open perf events");
	render_every_way(path);
}

Test(damage, none_in_the_samples_of_work_probes_and_calls)
{
	const char *node = fmt("%s/format-1-node.data", getenv("SAMPLES")),
		   *calls = fmt("%s/format-1-calls.data", getenv("SAMPLES"));
	CLEANUP(profile_cleanup) struct profile *probed = load(node, NULL);
	CLEANUP(profile_cleanup) struct profile *counted = load(calls, NULL);
	const struct metadata *metadata = &probed->sources.items[0].metadata;
	const char *text = rendered(render_gprof, counted, NULL);

	cr_assert(!probed->damage.count && !counted->damage.count);
	cr_assert_eq(metadata->probes.count, PROBE_KIND_COUNT);
	cr_assert_str_eq(metadata_fact(metadata, "limit.cpu_quota"), "none");
	assert_near(metadata_work_rate(metadata), 0.38, 0.005);
	assert_has(text, " 100+400 ");
	assert_has(text, "Too hot to count: tiny, at least 13377 calls");
	render_every_way(node);
	render_every_way(calls);
}

Test(damage, none_in_the_sample_of_an_event_on_arm64)
{
	const char *path = fmt("%s/format-1-arm64.data", getenv("SAMPLES"));

	must(fmt("ebprof dump --verify %s", path));
	assert_has(must(fmt("ebprof report %s", path)).out, " cycles; --view cpu shows");
	assert_has(must(fmt("ebprof report --format folded %s", path)).out,
		   ";main;parse;checksum ");
	exercise_report(path, &(struct profile_options){ .view = VIEW_EVENT });
}

Test(damage, none_in_the_sample_of_locks_and_peers)
{
	const char *path = fmt("%s/format-1-causes.data", getenv("SAMPLES"));

	must(fmt("ebprof dump --verify %s", path));
	assert_has(must(fmt("ebprof report %s", path)).out, "Deadlock: ");
	assert_has(must(fmt("ebprof report --view holders --format folded %s", path)).out,
		   ";take_turns;hold_long;");
	assert_has(must(fmt("ebprof report --view network --format folded %s", path)).out,
		   ";[peer 127.0.0.1:7001] ");
	assert_has(must(fmt("ebprof report --view wakers --format folded %s", path)).out,
		   ";[poll];[woken by];[network] ");
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		exercise_report(path,
				&(struct profile_options){ .view = view, .marks_idle = true });
}

Test(damage, an_older_recording_says_which_views_it_lacks)
{
	const char *path = fmt("%s/format-1.data", getenv("SAMPLES"));

	assert_fails(fmt("ebprof report --view holders %s", path), 1, "an older ebprof made it");
	assert_has(must(fmt("ebprof report --format json %s", path)).out, "\"peers\": null");
}
