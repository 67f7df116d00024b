#include "profile/vitals.h"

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

static struct fact *find_fact(const struct vitals *vitals, const char *name)
{
	vec_each (fact, &vitals->facts)
		if (text_equal(fact->name, name))
			return fact;
	return NULL;
}

static void add_fact(struct vitals *vitals, const struct record_fact *record)
{
	const char *name = intern_printable(&vitals->texts, record->name);
	const char *value = intern_printable(&vitals->texts, record->value);
	struct fact *known = find_fact(vitals, name);

	if (known)
		known->value = value;
	else if (vitals->facts.count < MAX_FACTS)
		vec_push(&vitals->facts, { name, value, value });
}

static void add_work(struct vitals *vitals, const struct record_work *work)
{
	vitals->work.units += work->units * (work->counted_ns != 0);
	vitals->work.counted_ns += work->counted_ns;
	vitals->work.input_bytes += work->input_bytes;
	vitals->work.replies += work->replies;
	vitals->work.reply_ns += work->reply_ns;
	vitals->work.reply_bytes += work->reply_bytes;
	vitals->work.cycles += work->cycles;
	vitals->work.instructions += work->instructions;
	vitals->readings++;
	vitals->fed_readings += work->units != 0;
}

static void add_probe(struct vitals *vitals, struct record_probe probe)
{
	if (probe.version != PROBE_VERSION || probe.kind >= PROBE_KIND_COUNT ||
	    vitals->probes.count == MAX_PROBES)
		return;
	probe.detail = intern_printable(&vitals->texts, probe.detail);
	vec_push(&vitals->probes, probe);
}

void vitals_add(struct vitals *vitals, const struct record *record)
{
	if (record->type == RECORD_FACT)
		add_fact(vitals, &record->fact);
	else if (record->type == RECORD_WORK)
		add_work(vitals, &record->work);
	else if (record->type == RECORD_PROBE)
		add_probe(vitals, record->probe);
	else if (record->type == RECORD_SAMPLE)
		vitals->cpu_ns += record->sample.weight_ns;
	else if (record->type == RECORD_GROWTH && record->growth.kind != MEMORY_ANONYMOUS)
		vitals->mapped_bytes += record->growth.bytes;
}

void vitals_release(struct vitals *vitals)
{
	vec_free(&vitals->facts);
	vec_free(&vitals->probes);
	intern_free(&vitals->texts);
}

const char *vitals_fact(const struct vitals *vitals, const char *name)
{
	const struct fact *fact = find_fact(vitals, name);

	return fact ? fact->value : "";
}

double vitals_rise(const struct vitals *vitals, const char *name)
{
	const struct fact *fact = find_fact(vitals, name);

	return fact && *fact->first ? fmax(strtod(fact->value, NULL) - strtod(fact->first, NULL), 0)
				    : NAN;
}

struct work_unit vitals_unit(const struct vitals *vitals)
{
	const char *spec = vitals_fact(vitals, "work");

	if (text_equal(spec, "bytes"))
		return (struct work_unit){ "MB", 1e6 };
	return (struct work_unit){ text_starts(spec, "calls:") ? "call" : "item", 1 };
}

double vitals_work_rate(const struct vitals *vitals)
{
	if (!vitals->work.counted_ns)
		return NAN;
	return (double)vitals->work.units / vitals_unit(vitals).size /
	       seconds(vitals->work.counted_ns);
}

const char *vitals_work_doubt(const struct vitals *vitals)
{
	uint64_t units = vitals->work.units;

	if (!vitals->work.counted_ns)
		return text_equal(vitals_fact(vitals, "backend"), "perf")
			       ? "without BPF only --work file: is counted"
			       : "nothing was counted";
	if (!text_equal(vitals_fact(vitals, "work"), "bytes"))
		return units ? NULL : "the count did not rise";
	if (vitals->mapped_bytes > MAX(units, MAX_CODE_BYTES))
		return "it maps more than it reads, and mapped input cannot be seen";
	if (!units || (double)units < MIN_BYTES_PER_CPU_S * seconds(vitals->cpu_ns) ||
	    (units < MIN_BURST_BYTES && vitals->fed_readings < 3))
		return "next to no input was seen, and mapped files and shared memory cannot be";
	if (vitals->readings >= MIN_STEADY_READINGS && vitals->fed_readings == 1)
		return "its input came all at once, so it does not track the work";
	return NULL;
}
