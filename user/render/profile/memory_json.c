#include "render/profile/memory_json.h"

#include <math.h>

#include "base/clock.h"
#include "render/common/json_values.h"
#include "render/profile/memory_text.h"

json_t *memory_json(const struct accounts *accounts)
{
	json_t *modules = json_array();

	vec_each (library, &accounts->libraries)
		json_array_append_new(
			modules,
			json_pack("{ss so so*}", "module", library->module, "grown_bytes",
				  counts_json(memory_kind_names, library->bytes, MEMORY_KIND_COUNT),
				  "total_bytes",
				  accounts->libraries_are_packages
					  ? count_json(library->total_bytes)
					  : NULL));
	return json_pack("{so so}", "grown_bytes",
			 counts_json(memory_kind_names, accounts->grown_bytes, MEMORY_KIND_COUNT),
			 "modules", modules);
}

static json_t *rounded_json(double amount)
{
	return count_json((uint64_t)fmin(amount + 0.5, 0x1p62));
}

static json_t *with_figures(json_t *object, const struct heap_account *heap,
			    const struct heap_estimate of[HEAP_FIGURES])
{
	static const char *const keys[] = { "allocated", "leaked", "unsure" };

	for (size_t i = 0; i < HEAP_FIGURES; i++)
		json_object_set_new(
			object, keys[i],
			json_pack("{so so so so so}", "bytes", rounded_json(of[i].bytes),
				  "least_bytes", rounded_json(heap_range(heap, &of[i]).least),
				  "most_bytes", rounded_json(heap_range(heap, &of[i]).most),
				  "blocks", rounded_json(of[i].count), "samples",
				  count_json(of[i].samples)));
	return object;
}

json_t *heap_json(const struct accounts *accounts)
{
	const struct heap_account *heap = &accounts->heap;
	json_t *allocators = json_array(), *kinds = json_object(), *sites = json_array();
	AUTO_FREE char *caveats = heap_caveats(heap);

	vec_each (allocator, &heap->allocators)
		json_array_append_new(allocators, json_string(*allocator));
	for (size_t kind = 0; kind < HEAP_KIND_COUNT; kind++)
		json_object_set_new(kinds, heap_kind_names[kind],
				    rounded_json(heap->kind_bytes[kind]));
	vec_each (site, &heap->sites)
		json_array_append_new(
			sites, with_figures(json_pack("{ss? ss?}", "function", site->function,
						      "caller", site->caller),
					    heap, site->of));
	return with_figures(
		json_pack("{so so so sf sf sf ss so}", "allocators", allocators,
			  "allocated_bytes_by_kind", kinds, "bursts", count_json(heap->gaps),
			  "sampled_s", seconds(heap->sampled_ns), "unsampled_s",
			  seconds(heap->unsampled_ns), "overhead_s", seconds(heap->overhead_ns),
			  "caveats", caveats, "functions", sites),
		heap, heap->of);
}
