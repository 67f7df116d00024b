/* The page of a report. */
#include "analysis/flame.h"
#include "base/clock.h"
#include "base/embed.h"
#include "render/common/page.h"
#include "render/profile/formats.h"
#include "render/profile/json.h"
#include "render/profile/page_moments.h"
#include "render/timeline/json.h"

EMBED_TEXT(selection_js, "user/web/selection.js");
EMBED_TEXT(choices_js, "user/web/choices.js");
EMBED_TEXT(timeline_js, "user/web/timeline.js");
EMBED_TEXT(wall_js, "user/web/wall.js");
EMBED_TEXT(summaries_js, "user/web/summaries.js");
EMBED_TEXT(functions_js, "user/web/functions.js");
EMBED_TEXT(report_js, "user/web/report.js");

static json_t *function_json(const struct function *function)
{
	return json_pack("{ss ss si sb ss* so* so*}", "name", function->name, "module",
			 function->module, "code", code_class_of(function), "isProcess",
			 function->kind == FUNCTION_PROCESS, "namedCaller", function->named_caller,
			 "calls",
			 function->counting == CALLS_EXACT ? count_json(function->calls) : NULL,
			 "callsAtLeast",
			 function->counting > CALLS_EXACT ? count_json(function->calls) : NULL);
}

/* Also gives each node its number in the page. */
static json_t *tree_json(const struct profile *profile, uint32_t *numbers)
{
	struct page_tree tree = {};
	json_t *functions = json_array();

	vec_each (function, &profile->functions)
		json_array_append_new(functions, function_json(function));
	for (struct tree_walk walk = {}; profile_walk(profile, &walk);) {
		if (walk.leaving)
			page_tree_leave(&tree);
		else
			numbers[walk.node] =
				page_tree_enter(&tree, profile->nodes.items[walk.node].function);
	}
	return page_tree_json(&tree, functions);
}

/* Each node that a table charges to another function than its own, with that function. */
static json_t *ranked_json(const struct profile *profile, const uint32_t *numbers)
{
	json_t *pairs = json_array();

	for (uint32_t node = 1; profile->ranked.count && node < profile->nodes.count; node++)
		if (map_get(&profile->ranked, node))
			json_array_append_new(pairs,
					      json_pack("[oo]", count_json(numbers[node]),
							count_json(node_ranked(profile, node))));
	return page_packed_json(pairs);
}

static json_t *threads_json(const struct profile *profile)
{
	json_t *threads = json_array();

	vec_each (thread, &profile->moment_threads)
		json_array_append_new(threads,
				      json_pack("{so so so ss ss}", "pid", count_json(thread->tgid),
						"tid", count_json(thread->tid), "identity",
						count_json(thread->identity), "process",
						thread->process, "name", thread->name));
	return page_packed_json(threads);
}

json_t *pack_html_view(const struct profile *profile)
{
	static const char *const units[] = {
		[IN_NANOSECONDS] = "ns", [IN_BYTES] = "bytes", [IN_EVENTS] = "events"
	};
	const struct view *view = &views[profile->view];
	AUTO_FREE uint32_t *numbers = alloc_zeroed(profile->nodes.count, sizeof(*numbers));
	json_t *tree = tree_json(profile, numbers);

	return json_pack("{ss ss ss sb so so so so}", "name", view->name, "subject",
			 profile_subject(profile), "unit", units[profile_unit(profile)],
			 "hasThreadTotals", view->totals == TOTALS_OF_THREADS, "tree", tree,
			 "ranked", ranked_json(profile, numbers), "threads", threads_json(profile),
			 "moments", moments_json(profile, numbers));
}

void render_html(FILE *out, const struct profile *profile, const struct render_options *options)
{
	AUTO_FREE char *title = alloc_printf("ebprof: %s", profile->sources.items[0].target);
	json_t *packed = json_array();

	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++) {
		if (view == profile->view)
			json_array_append_new(packed, pack_html_view(profile));
		else if (options->other_views[view])
			json_array_append(packed, options->other_views[view]);
	}
	print_page(out, title,
		   json_pack("{so so sf so?}", "summary", profile_summary_json(profile), "views",
			     packed, "sliceSeconds", seconds(slice_ns_of(profile)), "timeline",
			     options->timeline ? timeline_document(options->timeline) : NULL),
		   true,
		   (const char *[]){ selection_js, choices_js, timeline_js, wall_js, summaries_js,
				     functions_js, report_js, NULL });
}
