#include "runtimes/activities.h"

#include <fnmatch.h>

const struct activity collecting = { .label = "[GC]" }, compiling = { .label = "[JIT compiler]" };

struct active_range {
	uint64_t start, end;
	const struct activity *activity;
};

struct search {
	const struct activity_pattern *patterns;
	struct activities found;
};

/* fnmatch is slow, and a runtime has up to 200,000 names. Nearly all differ early on. */
static bool may_match(const char *pattern, const char *name)
{
	for (; *pattern && *pattern != '*' && *pattern != '@'; pattern++, name++)
		if (!*name || (*pattern != *name && *pattern != '?'))
			return false;
	return true;
}

static void match_function(void *context, const char *name, const GElf_Sym *symbol)
{
	struct search *search = context;

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC)
		return;
	for (const struct activity_pattern *row = search->patterns; row->pattern; row++)
		if (may_match(row->pattern, name) && !fnmatch(row->pattern, name, FNM_EXTMATCH))
			vec_push(&search->found, { symbol->st_value,
						   symbol->st_value + symbol->st_size,
						   row->activity });
}

struct activities activities_find(Elf *elf, const struct activity_pattern *patterns)
{
	struct search search = { .patterns = patterns };

	elf_each_symbol(elf, match_function, &search);
	vec_sort(&search.found, vec_compare_keys);
	return search.found;
}

const struct activity *activities_at(const struct activities *activities, uint64_t address)
{
	const struct active_range *range = vec_floor(activities, address);

	return range && address < range->end ? range->activity : NULL;
}
