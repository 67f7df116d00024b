#include "render/profile/metadata.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "render/host/probes.h"

void print_work(FILE *out, const struct profile *profile)
{
	const struct source *source = profile->sources.items;
	const struct metadata *metadata = &source->metadata;
	struct work_unit unit = metadata_unit(metadata);
	double cpu_s = seconds(profile->accounts.traces & TRACE_WAITS
				       ? profile->accounts.state_ns[STATE_CPU]
				       : metadata->cpu_ns);

	/* Bytes taken in serve to compare nodes. Of one program alone they say little. */
	if (profile->sources.count > 1 || profile->is_filtered || !metadata->readings ||
	    text_equal(metadata_fact(metadata, "work"), "bytes"))
		return;
	if (metadata_work_doubt(metadata))
		fprintf(out, "Work: not measured; %s\n", metadata_work_doubt(metadata));
	else
		fprintf(out, "Work: %s %s%s, at %s of CPU per %s\n",
			value_text((double)metadata->work.units, "").text, unit.name,
			plural(metadata->work.units),
			seconds_text(cpu_s / seconds(source->duration_ns) /
				     metadata_work_rate(metadata))
				.text,
			unit.name);
}

void print_jvm(FILE *out, const struct profile *profile)
{
	const struct source *source = profile->sources.items;
	const struct metadata *metadata = &source->metadata;
	const char *version = metadata_fact(metadata, "jvm.version"),
		   *collector = metadata_fact(metadata, "jvm.collector"),
		   *limit_mib = metadata_fact(metadata, "jvm.heap_limit_mib");
	double collections = jvm_collections(&metadata->jvm),
	       pause_s = jvm_time_s(&metadata->jvm, JVM_GC_PAUSE);

	if (profile->sources.count > 1 || profile->is_filtered || isnan(collections))
		return;
	fprintf(out, "Java%s%s%s%s: %.0f collection%s", *version ? " " : "", version,
		*collector ? ", " : "", collector, collections, collections == 1 ? "" : "s");
	if (isnan(pause_s)) {
		fputs("; pauses and heap use are not measured under -XX:-UsePerfData\n", out);
		return;
	}
	fprintf(out, ", with %s of pauses (%.1f%% of the time); %s at safepoints\n",
		seconds_text(pause_s).text, 100 * pause_s / seconds(MAX(source->duration_ns, 1)),
		seconds_text(jvm_time_s(&metadata->jvm, JVM_SAFEPOINT)).text);
	fprintf(out, "Java heap: %s in use at most",
		value_text(jvm_heap_peak_bytes(&metadata->jvm), "bytes").text);
	if (*limit_mib)
		fprintf(out, ", of %s",
			value_text(ldexp(strtod(limit_mib, NULL), 20), "bytes").text);
	fputc('\n', out);
}

static json_t *jvm_json(const struct jvm_totals *jvm)
{
	if (isnan(jvm_collections(jvm)))
		return json_null();
	return json_pack("{so so so so}", "collections", real_or_null(jvm_collections(jvm)),
			 "gc_pause_s", real_or_null(jvm_time_s(jvm, JVM_GC_PAUSE)), "safepoint_s",
			 real_or_null(jvm_time_s(jvm, JVM_SAFEPOINT)), "heap_peak_bytes",
			 real_or_null(jvm_heap_peak_bytes(jvm)));
}

static json_t *work_json(const struct metadata *metadata)
{
	const struct record_work *work = &metadata->work;
	const char *doubt = metadata_work_doubt(metadata), *spec = metadata_fact(metadata, "work");
	bool has_bpf = !text_equal(metadata_fact(metadata, "backend"), "perf");

	return json_pack("{ss? so ss? so so so so so}", "spec", *spec ? spec : NULL, "units",
			 doubt ? json_null() : count_json(work->units), "not_measured", doubt,
			 "input_bytes", has_bpf ? count_json(work->input_bytes) : json_null(),
			 "replies", has_bpf ? count_json(work->replies) : json_null(),
			 "reply_wait_s", real_or_null(has_bpf ? seconds(work->reply_ns) : NAN),
			 "cycles", count_or_null(work->cycles), "instructions",
			 count_or_null(work->instructions));
}

void add_metadata_json(json_t *recording, const struct metadata *metadata)
{
	json_t *facts = json_object();

	vec_each (fact, &metadata->facts)
		json_object_set_new(facts, fact->name,
				    *fact->value ? json_string(fact->value) : json_null());
	json_object_set_new(recording, "work",
			    metadata->readings ? work_json(metadata) : json_null());
	json_object_set_new(recording, "jvm", jvm_json(&metadata->jvm));
	json_object_set_new(recording, "facts", facts);
	json_object_set_new(recording, "probes",
			    metadata->probes.count ? probe_list_json(&metadata->probes)
						   : json_null());
}
