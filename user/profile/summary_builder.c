#include "profile/summary_builder.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/accounting.h"
#include "profile/service_builder.h"

#define MAX_CORES 8192
/* The last reading covers whatever was left, and if that is little it joins the one before. */
#define MIN_BATCH_S 0.25

static const char *const gauge_series[GAUGE_COUNT] = {
	"cpu.user", "cpu.system", "cpu.irq", "cpu.steal", "cpu.interrupts", "memory.refaults",
};

struct summary_builder {
	struct summarizer summarizer;
	struct builder totals; /* of a profile that has only accounts */
	struct accounting accounting;
	struct intern stack_keys; /* in step with summarizer.stacks */
	struct map gauges;        /* a series to its gauge, plus one */
	double gauge_s[GAUGE_COUNT];
	struct map process_samples; /* by the address of a name in the catalog */
	uint32_t most_samples;
	const char *busiest_process;
	struct service_builder services;
	uint64_t since_boot_ns;
	struct batch open;
	double batch_s; /* how long a batch must be */
};

static void add_batch(struct batch *sum, const struct batch *batch)
{
	sum->span_s += batch->span_s;
	sum->counted_s += batch->counted_s;
	sum->units += batch->units;
	for (size_t i = 0; i < ARRAY_SIZE(sum->time_s); i++)
		sum->time_s[i] += batch->time_s[i];
}

/* When there are too many, neighbours are joined and later ones made as long. */
static void close_batch(struct summary_builder *builder)
{
	typeof(builder->summarizer.summary->batches) *batches =
		&builder->summarizer.summary->batches;

	vec_push(batches, builder->open);
	builder->open = (struct batch){};
	if (batches->count < MAX_BATCHES)
		return;
	for (size_t i = 1; i < batches->count; i++)
		service_builder_move(&builder->services, i, i / 2);
	batches->count /= 2;
	for (size_t i = 0; i < batches->count; i++) {
		batches->items[i] = batches->items[2 * i];
		add_batch(&batches->items[i], &batches->items[2 * i + 1]);
	}
	builder->batch_s = 0.9 * vec_last(batches)->span_s;
}

static void add_readings(struct summary_builder *builder, const struct record_readings *readings)
{
	double span_s = seconds(readings->span_ns);

	for (size_t i = 0; i < MIN(readings->series.count, readings->thousandths.count); i++) {
		uint32_t number = map_get(&builder->gauges, readings->series.items[i]);

		if (!number)
			continue;
		builder->summarizer.summary->gauges[number - 1] +=
			span_s * (double)readings->thousandths.items[i] / 1000;
		builder->gauge_s[number - 1] += span_s;
	}
	builder->open.span_s += span_s;
	if (builder->open.span_s >= builder->batch_s)
		close_batch(builder);
}

static void add_stack(struct summary_builder *builder, uint64_t id, uint64_t state,
		      uint64_t time_ns)
{
	uint32_t stack = catalog_index(builder->summarizer.catalog, RECORD_STACK, id);
	struct stack_time *entry = intern_row(&builder->stack_keys, &builder->summarizer.stacks,
					      stack, MIN(state, STATE_OTHER));

	*entry = (struct stack_time){ stack, (enum state)MIN(state, STATE_OTHER),
				      entry->time_s + seconds(time_ns) };
}

static void count_for_process(struct summary_builder *builder, uint64_t thread)
{
	const char *name = catalog_thread(builder->summarizer.catalog, thread)->process_name;
	uint32_t count = map_get(&builder->process_samples, (uintptr_t)name) + 1;

	map_set(&builder->process_samples, (uintptr_t)name, count);
	if (count > builder->most_samples) {
		builder->most_samples = count;
		builder->busiest_process = name;
	}
}

static void add_sample(struct summary_builder *builder, const struct record_sample *sample)
{
	struct summary *summary = builder->summarizer.summary;

	add_stack(builder, sample->stack, sample->state, sample->weight_ns);
	count_for_process(builder, sample->thread);
	*(sample->state == STATE_CPU ? &summary->samples : &summary->reclaim_samples) += 1;
	if (!summary->is_traced)
		builder->open.time_s[STATE_CPU] += seconds(sample->weight_ns);
	if (sample->cpu < MAX_CORES) {
		vec_extend(&summary->core_samples, sample->cpu + 1);
		summary->core_samples.items[sample->cpu]++;
	}
}

static void add_start(struct summary_builder *builder, const struct record_start *start)
{
	struct summary *summary = builder->summarizer.summary;

	summary->node = intern_printable(builder->summarizer.texts, start->node);
	summary->target = intern_printable(builder->summarizer.texts, start->target);
	summary->unix_time_ns = start->unix_time_ns;
	builder->since_boot_ns = start->since_boot_ns;
	summary->rate_hz = start->rate_hz;
	summary->is_traced = start_traces(start) & TRACE_WAITS;
	summary->sees_peers = start_traces(start) & TRACE_NETWORK;
	summary->is_cpu_only = !start->is_traced;
	summary->lacks_io = start->refused & TRACE_IO;
}

static void add_record(struct summary_builder *builder, const struct record *record)
{
	struct summary *summary = builder->summarizer.summary;

	switch (record->type) {
	case RECORD_START:
		add_start(builder, &record->start);
		break;
	case RECORD_END:
		summary->ran_to_end = text_equal(record->end.reason, END_OF_TARGET);
		break;
	case RECORD_SAMPLE:
		add_sample(builder, &record->sample);
		break;
	case RECORD_WAIT:
		add_stack(builder, record->wait.stack, record->wait.state,
			  record->wait.duration_ns + record->wait.others_ns);
		break;
	case RECORD_STATES:
		summary->is_traced = true;
		for (size_t i = 0; i < record->states.state_ns.count; i++)
			builder->open.time_s[MIN(i, STATE_OTHER)] +=
				seconds(record->states.state_ns.items[i]);
		break;
	case RECORD_WORK:
		builder->open.units += record->work.counted_ns ? (double)record->work.units : 0;
		builder->open.counted_s += seconds(record->work.counted_ns);
		builder->open.time_s[BATCH_REPLIES] += seconds(record->work.reply_ns);
		break;
	case RECORD_SERIES:
		for (uint32_t gauge = 0; gauge < GAUGE_COUNT; gauge++)
			if (text_equal(record->series.name, gauge_series[gauge]))
				map_set(&builder->gauges, record->series.id, gauge + 1);
		break;
	case RECORD_READINGS:
		add_readings(builder, &record->readings);
		break;
	default:
		break;
	}
}

/*
 * The totals are those of the batches, so that a part of the file that is damaged counts for
 * nothing.
 */
static void add_up(struct summary_builder *builder)
{
	struct summary *summary = builder->summarizer.summary;
	struct batch whole = {};

	if (builder->open.span_s && summary->batches.count)
		add_batch(vec_last(&summary->batches), &builder->open);
	else if (builder->open.span_s)
		close_batch(builder);
	if (summary->batches.count)
		service_builder_move(&builder->services, summary->batches.count,
				     summary->batches.count - 1);
	vec_each (batch, &summary->batches)
		add_batch(&whole, batch);
	summary->duration_s = whole.span_s;
	for (enum state state = STATE_CPU; state < STATE_COUNT; state++)
		summary->state_s[state] =
			summary->is_traced || state == STATE_CPU ? whole.time_s[state] : NAN;
	/* One thread may await several replies at once. */
	summary->reply_s = summary->is_traced && summary->metadata.readings
				   ? fmin(whole.time_s[BATCH_REPLIES],
					  whole.time_s[STATE_NETWORK] + whole.time_s[STATE_POLL])
				   : NAN;
	for (size_t gauge = 0; gauge < GAUGE_COUNT; gauge++)
		summary->gauges[gauge] = builder->gauge_s[gauge]
						 ? summary->gauges[gauge] / builder->gauge_s[gauge]
						 : NAN;
}

struct summary_builder *summary_builder_new(const char *path, const struct catalog *catalog,
					    struct intern *texts)
{
	static const struct profile_options everything;
	struct summary_builder *builder = alloc_zeroed(1, sizeof(*builder));
	struct summary *summary = alloc_zeroed(1, sizeof(*summary));

	summary->path = intern_printable(texts, path);
	summary->node = summary->target = intern_text(texts, "");
	builder->summarizer = (struct summarizer){ summary, texts, .catalog = catalog };
	builder->batch_s = MIN_BATCH_S;
	builder_init(&builder->totals, &everything);
	builder->accounting.builder = &builder->totals;
	return builder;
}

void summary_builder_add(struct summary_builder *builder, const struct record *record)
{
	const struct summarizer *summarizer = &builder->summarizer;

	accounting_add(&builder->accounting, summarizer->catalog, record);
	metadata_add(&summarizer->summary->metadata, record);
	warnings_add(&summarizer->summary->warnings, summarizer->texts, record);
	service_builder_add(&builder->services, summarizer->catalog, record,
			    summarizer->summary->batches.count);
	add_record(builder, record);
}

struct summary *summary_builder_finish(struct summary_builder *builder,
				       const struct summary_detail *detail,
				       const struct limits *limits, struct error *err)
{
	struct summarizer *summarizer = &builder->summarizer;
	struct accounts *accounts = &builder->totals.profile->accounts;

	add_up(builder);
	summarizer->summary->program =
		intern_printable(summarizer->texts, builder->busiest_process ?: "");
	accounts_sort(accounts, HEAP_LEAKED);
	summarize_accounts(summarizer, accounts);
	if (summarize_parts(summarizer, detail, limits, err))
		return NULL;
	summarize_waits(summarizer);
	summarize_runtime(summarizer, accounts, builder->since_boot_ns);
	service_builder_finish(&builder->services, summarizer, accounts);
	if (!summarizer->summary->duration_s) {
		error_set(
			err, ENODATA,
			"%s is cut short before its first totals, so it cannot be compared; record again",
			limits->path);
		return NULL;
	}
	return TAKE(summarizer->summary);
}

void summary_builder_free(struct summary_builder *builder)
{
	if (!builder)
		return;
	summary_free(builder->summarizer.summary);
	vec_free(&builder->summarizer.stacks);
	accounting_release(&builder->accounting);
	builder_release(&builder->totals);
	service_builder_release(&builder->services);
	intern_free(&builder->stack_keys);
	map_free(&builder->gauges);
	map_free(&builder->process_samples);
	free(builder);
}
