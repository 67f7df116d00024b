/* The page of a comparison. */
#include "base/embed.h"
#include "render/common/page.h"
#include "render/comparison/formats.h"
#include "render/comparison/json.h"

EMBED_TEXT(compare_js, "user/web/compare.js");

struct packing {
	const struct flame *flame;
	struct page_tree tree;
	struct intern keys; /* in step with the functions */
	json_t *functions;
	json_t *costs; /* each node that has any of its own, with those before and after */
};

static uint32_t function_of(struct packing *packing, const struct flame_node *node)
{
	const uint64_t key[] = { (uintptr_t)node->name, node->code == CODE_KERNEL };
	bool is_new;
	uint32_t id = intern_add(&packing->keys, key, sizeof(key), &is_new);

	if (is_new)
		json_array_append_new(packing->functions,
				      json_pack("{ss ss si}", "name", node->name, "module",
						node->module, "code", node->code));
	return id - 1;
}

/* The recursion is as deep as a stack, which the catalog limits. */
static void pack_callees(struct packing *packing, const struct flame_node *caller)
{
	const struct flame_node *nodes = packing->flame->nodes.items;

	for (uint32_t child = caller->first_child; child; child = nodes[child].next_sibling) {
		const double *self = nodes[child].self;
		uint32_t number =
			page_tree_enter(&packing->tree, function_of(packing, &nodes[child]));

		if (self[BEFORE] || self[AFTER])
			json_array_append_new(packing->costs, json_pack("[ooo]", count_json(number),
									real_or_null(self[BEFORE]),
									real_or_null(self[AFTER])));
		pack_callees(packing, &nodes[child]);
		page_tree_leave(&packing->tree);
	}
}

void comparison_html(FILE *out, const struct comparison *comparison)
{
	struct packing packing = { &comparison->flame, .functions = json_array(),
				   .costs = json_array() };

	pack_callees(&packing, comparison->flame.nodes.items);
	intern_free(&packing.keys);
	print_page(out, "ebprof: comparison",
		   json_pack("{so so so}", "comparison", comparison_document(comparison), "tree",
			     page_tree_json(&packing.tree, packing.functions), "costs",
			     page_packed_json(packing.costs)),
		   true, (const char *[]){ compare_js, NULL });
}
