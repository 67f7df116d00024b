/* One pass over a recording gives all that separate passes would, in little memory. */
#include "profile/load.h"

#include "base/random.h"
#include "unit/forge.h"

SCRATCH_SUITE(load);

static const char *folded(const char *path)
{
	CLEANUP(profile_cleanup) struct profile *profile = load(path, NULL);

	return rendered(render_folded, profile, NULL);
}

static void put_sample(struct forge *forge, uint64_t stack)
{
	writer_put(
		forge->writer,
		&(struct record){ RECORD_SAMPLE, .sample = { 1, stack, .weight_ns = 10000000 } });
}

static void put_stack(struct forge *forge, uint64_t id, uint64_t frame)
{
	writer_put(forge->writer,
		   &(struct record){ RECORD_STACK, .stack = { id, 0, { &frame, 1 } } });
}

static void check_views_together(const char *sample, enum view_id first, enum view_id last)
{
	const char *path = fmt("%s/format-1-%s.data", getenv("SAMPLES"), sample),
		   *twice[] = { path, path };
	struct load_request request = {};
	struct error err;

	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		request.views[view] = VIEW_WHOLE;

	CLEANUP(loader_cleanup) struct loader *loader = loader_read(twice, 2, &request, &err);

	cr_assert(loader, "%s", err.message);
	for (enum view_id view = first; view <= last; view++) {
		CLEANUP(profile_cleanup)
		struct profile *together = loader_take_profile(loader, view, &err);
		CLEANUP(profile_cleanup)
		struct profile *alone =
			profile_load(twice, 2, &(struct profile_options){ .view = view }, &err);

		cr_assert(together && alone, "%s", err.message);
		cr_assert_str_eq(rendered(render_json, together, NULL),
				 rendered(render_json, alone, NULL));
		cr_assert_str_eq(rendered(render_folded, together, NULL),
				 rendered(render_folded, alone, NULL));
	}
}

Test(load, views_read_together_are_those_read_alone)
{
	check_views_together("causes", VIEW_CPU, VIEW_NETWORK);
	check_views_together("heap", VIEW_ALLOC, VIEW_LEAKS);
}

Test(load, a_view_that_was_not_recorded_costs_only_itself)
{
	const char *path = "cpu-only";
	const struct load_request request = {
		.views = { [VIEW_CPU] = VIEW_WHOLE, [VIEW_IO] = VIEW_STACKS }
	};
	struct forge forge = forge_begin(path);
	struct error err;

	forge_samples(&forge, "main", 3);
	forge_end(&forge);

	CLEANUP(loader_cleanup) struct loader *loader = loader_read(&path, 1, &request, &err);

	cr_assert_null(loader_take_profile(loader, VIEW_IO, &err));
	assert_has(err.message, "there is no io view");

	CLEANUP(profile_cleanup)
	struct profile *profile = loader_take_profile(loader, VIEW_CPU, &err);

	cr_assert_eq(profile->samples_kept, 3);
}

Test(load, a_callee_is_found_again_among_any_number_of_others)
{
	for (int callees = 1; callees <= 12; callees++) {
		struct forge forge = forge_begin("wide");

		for (int i = 0; i < 3 * callees; i++)
			forge_samples(&forge, fmt("main;f%d", i % callees), 1);
		forge_end(&forge);

		CLEANUP(profile_cleanup) struct profile *profile = load("wide", NULL);

		cr_assert_eq(profile->nodes.count,
			     3 + (size_t)callees); /* with the root, demo and main */
	}
}

Test(load, ids_may_have_gaps_and_be_defined_again)
{
	struct forge forge = forge_begin("ids");
	uint64_t first = forge_stack(&forge, "old"), frame_of_new = forge_stack(&forge, "new");

	put_stack(&forge, first, frame_of_new);
	put_stack(&forge, 1000, frame_of_new);
	put_sample(&forge, first);
	put_sample(&forge, 1000);
	put_sample(&forge, 3); /* an index, but no ID */
	forge_end(&forge);
	assert_has(folded("ids"), "demo;new 2\n");
	assert_has(folded("ids"), "demo;[truncated] 1\n");
}

/* A million paths of calls, in two views. Each view's tree takes 32 MB. */
Test(load, a_page_of_deep_stacks_needs_little_more_than_one_tree)
{
	struct forge forge = forge_begin("deep");
	uint64_t seed = 1, frames[100], running_ns = 100000000000;

	forge_stack(&forge, "north;east;south;west");
	for (int i = 0; i < 10000; i++) {
		for (size_t depth = 0; depth < ARRAY_SIZE(frames); depth++)
			frames[depth] = 1 + random_next(&seed) % 4;
		writer_put(forge.writer,
			   &(struct record){ RECORD_STACK,
					     .stack = { forge.last_stack + 1,
							0,
							{ frames, ARRAY_SIZE(frames) } } });
		forge.last_stack += ARRAY_SIZE(frames);
		put_sample(&forge, forge.last_stack);
	}
	writer_put(forge.writer,
		   &(struct record){ RECORD_STATES, running_ns,
				     .states = { 1, running_ns, { &running_ns, 1 } } });
	forge_end(&forge);
	must("(ulimit -v 90000; exec ebprof report deep -o page.html) && grep -q '\"name\":\"wall\"' page.html");
}
