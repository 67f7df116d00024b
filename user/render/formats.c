#include "base/text.h"
#include "render/render.h"

const struct format profile_formats[] = {
	{ "gprof", render_gprof, .shows_remarks = true },
	{ "folded", render_folded, .shows_remarks = false },
	{ "json", render_json, .shows_remarks = true },
	{},
};

bool function_is_named(const struct function *function, const char *name)
{
	size_t length = strlen(name);

	if (function->kind == FUNCTION_KERNEL && text_ends(name, "_[k]"))
		length -= strlen("_[k]");
	return text_equal(function->symbol, name) ||
	       (strncmp(function->name, name, length) == 0 && strchr("(.", function->name[length]));
}

bool function_is_among(const struct function *function, const struct text_list *names)
{
	vec_each (name, names)
		if (function_is_named(function, *name))
			return true;
	return false;
}
