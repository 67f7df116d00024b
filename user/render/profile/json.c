/* The profile's summary and its table of functions as JSON. docs/report.md lists the keys. */
#include "render/profile/json.h"
#include "base/clock.h"
#include "render/common/remarks.h"
#include "render/profile/accounts_json.h"
#include "render/profile/formats.h"
#include "render/profile/metadata.h"

const char *amount_unit(const struct profile *profile)
{
	return profile->event ?: profile_unit(profile) == IN_BYTES ? "bytes" : "seconds";
}

json_t *amount_json(const struct profile *profile, uint64_t weight)
{
	return profile_unit(profile) == IN_NANOSECONDS ? json_real(seconds(weight))
						       : count_json(weight);
}

static json_t *samples_json(const struct profile *profile)
{
	json_t *reasons = json_object();

	for (enum stack_cut cut = CUT_NONE + 1; cut < CUT_COUNT; cut++)
		if (profile->cuts[cut])
			json_object_set_new(reasons, stack_cut_key(cut),
					    count_json(profile->cuts[cut]));
	return json_pack("{so so so so}", "kept", count_json(profile->samples_kept), "lost",
			 count_json(profile->samples_lost), "truncated",
			 count_json(profile->samples_truncated), "truncated_by", reasons);
}

static json_t *recordings_json(const struct profile *profile)
{
	json_t *list = json_array();

	vec_each (source, &profile->sources) {
		json_t *recording =
			json_pack("{ss ss ss so sf}", "file", source->path, "node", source->node,
				  "target", source->target, "rate_hz", count_json(source->rate_hz),
				  "duration_s", seconds(source->duration_ns));

		json_object_set_new(
			recording, "start_unix_s",
			real_or_null(source->unix_time_ns ? seconds(source->unix_time_ns) : NAN));
		add_metadata_json(recording, &source->metadata);
		json_array_append_new(list, recording);
	}
	return list;
}

static json_t *notes_json(const struct profile *profile)
{
	CLEANUP(remarks_release) struct remarks remarks = {};
	json_t *list = json_array();

	remark_on_profile(&remarks, profile);
	vec_each (warning, &profile->damage)
		json_array_append_new(list, json_string(*warning));
	vec_each (remark, &remarks)
		json_array_append_new(list, json_string(*remark));
	return list;
}

static json_t *function_json(const struct profile *profile, const struct function *function)
{
	bool is_exact = function->counting == CALLS_EXACT;

	return json_pack(
		"{ss so so so so so so so so ss?}", "name", function->name, "module",
		text_or_null(function->module), "file",
		text_or_null(*function->source ? function->source : function->file), "line",
		count_or_null(function->line), "self", amount_json(profile, function->self),
		"total", amount_json(profile, function->total), "calls",
		is_exact ? count_json(function->calls) : json_null(), "self_calls",
		is_exact ? count_json(function->self_calls) : json_null(), "calls_at_least",
		function->counting > CALLS_EXACT ? count_json(function->calls) : json_null(),
		"named_caller", function->named_caller);
}

static json_t *functions_json(const struct profile *profile)
{
	size_t count;
	AUTO_FREE const struct function **order = profile_by_self(profile, &count);
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, function_json(profile, order[i]));
	return list;
}

json_t *profile_summary_json(const struct profile *profile)
{
	json_t *report = json_object();

	json_object_set_new(report, "view", json_string(views[profile->view].name));
	json_object_set_new(report, "unit", json_string(amount_unit(profile)));
	if (profile->event)
		json_object_set_new(report, "precise", json_boolean(profile->is_precise));
	json_object_set_new(report, "total", amount_json(profile, profile_total(profile)));
	json_object_set_new(report, "duration_s", json_real(seconds(profile->duration_ns)));
	json_object_set_new(report, "filters", texts_json(&profile->filters));
	json_object_set_new(report, "samples", samples_json(profile));
	add_accounts_json(report, profile);
	json_object_set_new(report, "recordings", recordings_json(profile));
	json_object_set_new(report, "notes", notes_json(profile));
	return report;
}

void render_json(FILE *out, const struct profile *profile, const struct render_options *options)
{
	json_auto_t *report = profile_summary_json(profile);

	(void)options;
	json_object_set_new(report, "functions", functions_json(profile));
	print_json(out, report);
}
