#include "profile/focus.h"

#include "base/text.h"
#include "profile/names.h"

enum matches {
	MATCHES_FOCUS = 1 << 0,
	MATCHES_IGNORE = 1 << 1,
	MATCHES_KNOWN = 1 << 2,
};

static bool is_match(const struct name_pattern *pattern, const char *text)
{
	if (!pattern || !text || !*text)
		return false;
	vec_each (part, &pattern->parts)
		if (text_equal(*part, text))
			return true;
	return !regexec(&pattern->regex, text, 0, NULL, 0);
}

static unsigned match_text(const struct focus *focus, const char *text)
{
	return (is_match(focus->options->focus, text) ? MATCHES_FOCUS : 0) |
	       (is_match(focus->options->ignore, text) ? MATCHES_IGNORE : 0) | MATCHES_KNOWN;
}

static unsigned match_lasting_text(struct focus *focus, const char *text)
{
	if (!map_get(&focus->by_text, (uintptr_t)text))
		map_set(&focus->by_text, (uintptr_t)text, match_text(focus, text));
	return map_get(&focus->by_text, (uintptr_t)text);
}

static unsigned match_symbol(struct focus *focus, const char *symbol)
{
	if (!map_get(&focus->by_symbol, (uintptr_t)symbol)) {
		AUTO_FREE char *base =
			alloc_printf("%.*s", (int)symbol_base_length(symbol), symbol);
		AUTO_FREE char *name = name_demangled(base);
		AUTO_FREE char *bare = name_bare(name);

		map_set(&focus->by_symbol, (uintptr_t)symbol,
			match_text(focus, symbol) | match_text(focus, name) |
				match_text(focus, bare));
	}
	return map_get(&focus->by_symbol, (uintptr_t)symbol);
}

static unsigned match_frame(struct focus *focus, const struct catalog_frame *frame)
{
	const struct catalog *catalog = focus->catalog;
	const struct catalog_function *function = &catalog->functions.items[frame->function];
	const struct catalog_module *module = &catalog->modules.items[function->module];
	/* These two are not shown as they are recorded. */
	AUTO_FREE char *shown = !*function->name ? name_symbol(function, module)
				: module->kind == MODULE_KERNEL
					? alloc_printf("%s_[k]", function->name)
					: NULL;
	unsigned found = match_text(focus, shown) | match_symbol(focus, function->name) |
			 match_lasting_text(focus, function->file) |
			 match_lasting_text(focus, module->kind == MODULE_INTERPRETED
							   ? module->path
							   : path_name(module->path));

	for (uint32_t level = 0; level < frame->location_count; level++) {
		const struct catalog_location *location =
			&catalog->locations.items[frame->first_location + level];

		found |= match_symbol(focus, location->name) |
			 match_lasting_text(focus, location->file);
	}
	return found;
}

/* A parent comes before the stacks that continue it. */
static void match_stacks(struct focus *focus)
{
	const struct catalog *catalog = focus->catalog;
	AUTO_FREE uint8_t *by_frame = alloc_zeroed(catalog->frames.count, 1);

	vec_extend(&focus->by_stack, catalog->stacks.count);
	for (size_t i = 1; i < catalog->stacks.count; i++) {
		const struct catalog_stack *stack = &catalog->stacks.items[i];

		if (!by_frame[stack->frame])
			by_frame[stack->frame] =
				(uint8_t)match_frame(focus, &catalog->frames.items[stack->frame]);
		focus->by_stack.items[i] =
			focus->by_stack.items[stack->parent] | by_frame[stack->frame];
	}
}

bool focus_keeps(struct focus *focus, const struct tally *tally)
{
	if (!focus->options->focus && !focus->options->ignore)
		return true;
	if (!focus->by_stack.count)
		match_stacks(focus);

	const char *labels[] = {
		tally->prefix,
		tally->detail,
		tally->suffix,
		tally->ending,
		tally->waker.process,
		tally->is_idle ? IDLE_LABEL : NULL,
		tally->stack.is_truncated || tally->waker.is_truncated ? TRUNCATED_LABEL
		: tally->stack.frames                                  ? NULL
								       : UNSAMPLED_LABEL,
	};
	unsigned found = focus->by_stack.items[tally->stack.frames] |
			 focus->by_stack.items[tally->waker.frames];

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		found |= match_lasting_text(focus, labels[i]);
	return (found & MATCHES_FOCUS || !focus->options->focus) && !(found & MATCHES_IGNORE);
}

void focus_release(struct focus *focus)
{
	map_free(&focus->by_text);
	map_free(&focus->by_symbol);
	vec_free(&focus->by_stack);
}
