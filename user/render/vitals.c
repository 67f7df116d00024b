#include "render/vitals.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "render/probes.h"

void print_work(FILE *out, const struct profile *profile)
{
	const struct source *source = profile->sources.items;
	const struct vitals *vitals = &source->vitals;
	struct work_unit unit = vitals_unit(vitals);
	double cpu_s = seconds(profile->accounts.traces & TRACE_WAITS
				       ? profile->accounts.state_ns[STATE_CPU]
				       : vitals->cpu_ns);

	if (profile->sources.count > 1 || profile->is_filtered || !vitals->readings)
		return;
	if (vitals_work_doubt(vitals))
		fprintf(out, "Work: not measured; %s\n", vitals_work_doubt(vitals));
	else
		fprintf(out, "Work: %s %s%s, at %s of CPU per %s\n",
			value_text((double)vitals->work.units / unit.size, "").text, unit.name,
			unit.size > 1 ? " taken in" : plural(vitals->work.units),
			seconds_text(cpu_s / seconds(source->duration_ns) /
				     vitals_work_rate(vitals))
				.text,
			unit.name);
}

static json_t *work_json(const struct vitals *vitals)
{
	const struct record_work *work = &vitals->work;
	const char *doubt = vitals_work_doubt(vitals), *spec = vitals_fact(vitals, "work");
	bool has_bpf = !text_equal(vitals_fact(vitals, "backend"), "perf");

	return json_pack("{ss? so ss? so so so so so}", "spec", *spec ? spec : NULL, "units",
			 doubt ? json_null() : count_json(work->units), "not_measured", doubt,
			 "input_bytes", has_bpf ? count_json(work->input_bytes) : json_null(),
			 "replies", has_bpf ? count_json(work->replies) : json_null(),
			 "reply_wait_s", real_or_null(has_bpf ? seconds(work->reply_ns) : NAN),
			 "cycles", count_or_null(work->cycles), "instructions",
			 count_or_null(work->instructions));
}

void add_vitals_json(json_t *recording, const struct vitals *vitals)
{
	json_t *facts = json_object();

	vec_each (fact, &vitals->facts)
		json_object_set_new(facts, fact->name,
				    *fact->value ? json_string(fact->value) : json_null());
	json_object_set_new(recording, "work", vitals->readings ? work_json(vitals) : json_null());
	json_object_set_new(recording, "facts", facts);
	json_object_set_new(recording, "probes",
			    vitals->probes.count ? probe_list_json(&vitals->probes) : json_null());
}
