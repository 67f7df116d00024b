#include "base/text.h"
#include "render/analysis.h"
#include "render/probes.h"
#include "render/render.h"
#include "render/timeline.h"

const struct format profile_formats[] = {
	{ "gprof", render_gprof, .shows_remarks = true },
	{ "folded", render_folded, .is_stacks = true },
	{ "json", render_json, .shows_remarks = true },
	{},
};

const struct timeline_format timeline_formats[] = {
	{ "text", timeline_text },
	{ "csv", timeline_csv },
	{ "json", timeline_json },
	{ "svg", timeline_svg },
	{},
};

const struct diagnosis_format diagnosis_formats[] = {
	{ "text", diagnosis_text },
	{ "json", diagnosis_json },
	{},
};

const struct comparison_format comparison_formats[] = {
	{ "text", comparison_text },
	{ "json", comparison_json },
	{},
};

const struct probe_format probe_formats[] = {
	{ "text", probes_text },
	{ "json", probes_json },
	{},
};

bool function_is_named(const struct function *function, const char *name)
{
	size_t length = strlen(name);

	if (function->kind == FUNCTION_KERNEL && text_ends(name, "_[k]"))
		length -= strlen("_[k]");
	return text_equal(function->symbol, name) ||
	       (strncmp(function->name, name, length) == 0 && strchr("( ", function->name[length]));
}

bool function_is_among(const struct function *function, const struct text_list *names)
{
	vec_each (name, names)
		if (function_is_named(function, *name))
			return true;
	return false;
}
