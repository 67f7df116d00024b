/* The pages. Each is its data as JSON, with the scripts and styles of user/web/ that draw it. */
#include "base/clock.h"
#include "base/embed.h"
#include "render/documents.h"
#include "render/render.h"
#include "render/xml.h"

/* The time axis is cut into at most this many slices, of at least this length. */
#define MAX_SLICES   400
#define MIN_SLICE_NS (10 * NS_PER_MS)

EMBED_TEXT(page_css, "user/web/page.css");
EMBED_TEXT(common_js, "user/web/common.js");
EMBED_TEXT(tree_js, "user/web/tree.js");
EMBED_TEXT(flame_js, "user/web/flame.js");
EMBED_TEXT(timeline_js, "user/web/timeline.js");
EMBED_TEXT(report_js, "user/web/report.js");
EMBED_TEXT(compare_js, "user/web/compare.js");
EMBED_TEXT(diagnose_js, "user/web/diagnose.js");

/* With no < in it, no name can end the element that holds the data. */
static int print_escaped(const char *bytes, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(bytes[i], out);
	}
	return 0;
}

/* Takes ownership of the data. The scripts end with a NULL. */
static void print_page(FILE *out, const char *title, json_t *data, const char *const *scripts)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width\">\n<link rel=\"icon\" href=\"data:,\">\n<title>",
	      out);
	xml_print_text(out, title);
	fprintf(out,
		"</title>\n<style>\n%s</style>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n<script id=\"data\" type=\"application/json\">",
		page_css);
	json_dump_callback(data, print_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
	fprintf(out, "</script>\n<script type=\"module\">\n%s", common_js);
	while (*scripts)
		fputs(*scripts++, out);
	fputs("</script>\n</body>\n</html>\n", out);
	json_decref(data);
}

static void append_count(json_t *list, uint64_t count)
{
	json_array_append_new(list, count_json(count));
}

/*
 * Four numbers for each: the node, the first and the last slice that it is spread over, and the
 * weight.
 */
static json_t *moments_json(const struct profile *profile, uint64_t slice_ns)
{
	CLEANUP(intern_free) struct intern keys = {};
	VEC(uint64_t) weights = {};
	json_t *list = json_array();

	vec_each (moment, &profile->moments)
		*intern_row(&keys, &weights, moment->node,
			    (moment->end_ns - MIN(moment->duration_ns, moment->end_ns)) / slice_ns,
			    moment->end_ns / slice_ns) += moment->weight;
	for (uint32_t i = 0; i < weights.count; i++) {
		for (size_t part = 0; part < 3; part++)
			append_count(list, ((const uint64_t *)intern_get(&keys, i + 1))[part]);
		append_count(list, weights.items[i]);
	}
	vec_free(&weights);
	return list;
}

static json_t *view_json(const struct profile *profile, uint64_t slice_ns)
{
	json_t *functions = json_array(), *parents = json_array(), *callees = json_array(),
	       *selves = json_array();

	vec_each (function, &profile->functions)
		json_array_append_new(
			functions,
			json_pack("{ss ss si sb so* so*}", "name", function->name, "module",
				  function->module, "code", code_class_of(function), "isProcess",
				  function->kind == FUNCTION_PROCESS, "calls",
				  function->counting == CALLS_EXACT ? count_json(function->calls)
								    : NULL,
				  "callsAtLeast",
				  function->counting > CALLS_EXACT ? count_json(function->calls)
								   : NULL));
	/* A parent is usually the node just before, so the distance to it is short to write. */
	vec_each (node, &profile->nodes) {
		append_count(parents, (uint64_t)(node - profile->nodes.items) - node->parent);
		append_count(callees, node->function);
		append_count(selves, node->self);
	}
	return json_pack("{ss ss sb so so so so so}", "name", views[profile->view].name, "subject",
			 views[profile->view].subject, "isBytes", views[profile->view].is_bytes,
			 "functions", functions, "toParent", parents, "fn", callees, "self", selves,
			 "moments", moments_json(profile, slice_ns));
}

void render_html(FILE *out, const struct profile *profile, const struct render_options *options)
{
	const struct timeline *timeline = options->timeline;
	uint64_t slice_ns =
		MAX((timeline ? timeline_end_ns(timeline) : 0) / MAX_SLICES + 1, MIN_SLICE_NS);
	AUTO_FREE char *title = alloc_printf("ebprof: %s", profile->sources.items[0].target);
	json_t *list = json_array();

	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		if (view == profile->view || options->other_views[view])
			json_array_append_new(list, view_json(view == profile->view
								      ? profile
								      : options->other_views[view],
							      slice_ns));
	print_page(out, title,
		   json_pack("{sb so so sf so?}", "isFiltered", profile->is_filtered, "summary",
			     profile_summary_json(profile), "views", list, "sliceSeconds",
			     seconds(slice_ns), "timeline",
			     timeline ? timeline_document(timeline) : NULL),
		   (const char *[]){ tree_js, flame_js, timeline_js, report_js, NULL });
}

static json_t *flame_json(const struct flame *flame)
{
	CLEANUP(intern_free) struct intern keys = {};
	json_t *functions = json_array(), *parents = json_array(), *callees = json_array(),
	       *before = json_array(), *after = json_array();

	vec_each (node, &flame->nodes) {
		const uint64_t key[] = { (uintptr_t)node->name, node->code };
		bool is_new;

		append_count(callees, intern_add(&keys, key, sizeof(key), &is_new) - 1);
		if (is_new)
			json_array_append_new(functions,
					      json_pack("{ss ss si}", "name", node->name, "module",
							node->module, "code", node->code));
		append_count(parents, (uint64_t)(node - flame->nodes.items) - node->parent);
		json_array_append_new(before, node->self[BEFORE] ? real_or_null(node->self[BEFORE])
								 : json_integer(0));
		json_array_append_new(after, node->self[AFTER] ? real_or_null(node->self[AFTER])
							       : json_integer(0));
	}
	return json_pack("{so so so so so}", "functions", functions, "toParent", parents, "fn",
			 callees, "before", before, "after", after);
}

void comparison_html(FILE *out, const struct comparison *comparison)
{
	print_page(out, "ebprof: comparison",
		   json_pack("{so so}", "comparison", comparison_document(comparison), "stacks",
			     flame_json(&comparison->flame)),
		   (const char *[]){ tree_js, flame_js, compare_js, NULL });
}

void diagnosis_html(FILE *out, const struct diagnosis *diagnosis)
{
	print_page(out, "ebprof: diagnosis", diagnosis_document(diagnosis),
		   (const char *[]){ diagnose_js, NULL });
}
