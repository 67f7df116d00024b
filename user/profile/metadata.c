#include "profile/metadata.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"

#define MAX_FACTS  1024
#define MAX_PROBES 20000

/* A program's own code accounts for this much mapped memory. */
#define MAX_CODE_BYTES (32U << 20)
/* Less input than this is a timer's or a signal's, or the loader's. */
#define MIN_BYTES_PER_CPU_S 1024
#define MIN_BURST_BYTES     (64U << 10)
#define MIN_STEADY_READINGS 4

static struct fact *find_fact(const struct metadata *metadata, const char *name)
{
	vec_each (fact, &metadata->facts)
		if (text_equal(fact->name, name))
			return fact;
	return NULL;
}

static void add_fact(struct metadata *metadata, const struct record_fact *record)
{
	const char *name = intern_printable(&metadata->texts, record->name);
	const char *value = intern_printable(&metadata->texts, record->value);
	struct fact *known = find_fact(metadata, name);

	if (known)
		known->value = value;
	else if (metadata->facts.count < MAX_FACTS)
		vec_push(&metadata->facts, { name, value, value });
}

static void add_work(struct metadata *metadata, const struct record_work *work)
{
	metadata->work.units += work->units * (work->counted_ns != 0);
	metadata->work.counted_ns += work->counted_ns;
	metadata->work.input_bytes += work->input_bytes;
	metadata->work.replies += work->replies;
	metadata->work.reply_ns += work->reply_ns;
	metadata->work.reply_bytes += work->reply_bytes;
	metadata->work.cycles += work->cycles;
	metadata->work.instructions += work->instructions;
	metadata->readings++;
	metadata->fed_readings += work->units != 0;
}

static void add_probe(struct metadata *metadata, struct record_probe probe)
{
	if (probe.version != PROBE_VERSION || probe.kind >= PROBE_KIND_COUNT ||
	    metadata->probes.count == MAX_PROBES)
		return;
	probe.detail = intern_printable(&metadata->texts, probe.detail);
	vec_push(&metadata->probes, probe);
}

void metadata_add(struct metadata *metadata, const struct record *record)
{
	jvm_totals_add(&metadata->jvm, record);
	if (record->type == RECORD_FACT)
		add_fact(metadata, &record->fact);
	else if (record->type == RECORD_WORK)
		add_work(metadata, &record->work);
	else if (record->type == RECORD_PROBE)
		add_probe(metadata, record->probe);
	else if (record->type == RECORD_SAMPLE)
		metadata->cpu_ns += record->sample.weight_ns;
	else if (record->type == RECORD_GROWTH &&
		 (record->growth.kind == MEMORY_FILE || record->growth.kind == MEMORY_SHARED))
		metadata->mapped_bytes += record->growth.bytes;
}

void metadata_release(struct metadata *metadata)
{
	vec_free(&metadata->facts);
	vec_free(&metadata->probes);
	intern_free(&metadata->texts);
}

const char *metadata_fact(const struct metadata *metadata, const char *name)
{
	const struct fact *fact = find_fact(metadata, name);

	return fact ? fact->value : "";
}

double metadata_rise(const struct metadata *metadata, const char *name)
{
	const struct fact *fact = find_fact(metadata, name);

	return fact && *fact->first ? fmax(strtod(fact->value, NULL) - strtod(fact->first, NULL), 0)
				    : NAN;
}

struct work_unit metadata_unit(const struct metadata *metadata)
{
	const char *spec = metadata_fact(metadata, "work");

	if (text_equal(spec, "bytes"))
		return (struct work_unit){ "MB", 1e6 };
	return (struct work_unit){ text_starts(spec, "calls:") ? "call" : "item", 1 };
}

double metadata_work_rate(const struct metadata *metadata)
{
	if (!metadata->work.counted_ns)
		return NAN;
	return (double)metadata->work.units / metadata_unit(metadata).size /
	       seconds(metadata->work.counted_ns);
}

const char *metadata_work_doubt(const struct metadata *metadata)
{
	uint64_t units = metadata->work.units;

	if (!metadata->work.counted_ns)
		return text_equal(metadata_fact(metadata, "backend"), "perf")
			       ? "without BPF only --work file: is counted"
			       : "nothing was counted";
	if (!text_equal(metadata_fact(metadata, "work"), "bytes"))
		return units ? NULL : "the count did not rise";
	if (metadata->mapped_bytes > MAX(units, MAX_CODE_BYTES))
		return "it maps more than it reads, and mapped input cannot be seen";
	if (!units || (double)units < MIN_BYTES_PER_CPU_S * seconds(metadata->cpu_ns) ||
	    (units < MIN_BURST_BYTES && metadata->fed_readings < 3))
		return "next to no input was seen, and mapped files and shared memory cannot be";
	if (metadata->readings >= MIN_STEADY_READINGS && metadata->fed_readings == 1)
		return "its input came all at once, so it does not track the work";
	return NULL;
}
