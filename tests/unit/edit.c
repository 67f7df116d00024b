#include "unit/edit.h"

#include <fcntl.h>

#include "base/clock.h"
#include "profile/catalog.h"
#include "recording/probes.h"
#include "recording/reader.h"
#include "recording/writer.h"
#include "support/shell.h"

/* Each sample is repeated, as if the recording had been this much longer. */
#define SAMPLE_COPIES 10

struct editor {
	struct edit edit;
	const char *name;
	struct writer *writer;
	struct catalog *catalog;
	uint64_t steal_series, irq_series;
	uint64_t numbers[RECORD_MAX_LIST];
};

static uint64_t times(uint64_t value, double factor)
{
	return (uint64_t)((double)value * (factor ?: 1));
}

static uint64_t *writable(struct editor *editor, struct number_list *list)
{
	list->items = memcpy(editor->numbers, list->items, list->count * sizeof(*list->items));
	return editor->numbers;
}

static void edit_states(struct editor *editor, struct record_states *states)
{
	uint64_t *state_ns = writable(editor, &states->state_ns);

	for (enum state state = STATE_CPU; state <= STATE_MEMORY; state++)
		state_ns[state] = times(state_ns[state], editor->edit.load);
	state_ns[STATE_CPU] = times(state_ns[STATE_CPU], editor->edit.cpu);
	state_ns[STATE_DISK] = times(state_ns[STATE_DISK], editor->edit.disk);
	state_ns[STATE_THROTTLED] =
		(uint64_t)((double)state_ns[STATE_CPU] * editor->edit.throttled);
}

static void edit_work(const struct edit *edit, struct record_work *work)
{
	work->units = edit->has_no_work ? 0 : times(work->units, edit->load);
	work->reply_ns = times(work->reply_ns, edit->load);
	if (edit->instructions) {
		work->instructions = times(1000 * work->units, edit->instructions);
		work->cycles = times(500 * work->units, edit->cpu);
	}
}

static void edit_readings(struct editor *editor, struct record_readings *readings)
{
	uint64_t *values = writable(editor, &readings->thousandths);

	for (size_t i = 0; i < readings->series.count; i++)
		if (readings->series.items[i] == editor->steal_series)
			values[i] = (uint64_t)(1000 * editor->edit.steal_percent);
		else if (readings->series.items[i] == editor->irq_series &&
			 editor->edit.irq_percent)
			values[i] = (uint64_t)(1000 * editor->edit.irq_percent);
}

static void put_probe(struct editor *editor, struct record record)
{
	const struct edit *edit = &editor->edit;
	struct record_probe *probe = &record.probe;

	if (edit->has_no_probes)
		return;
	if (!probe_is_of_disk(probe->kind))
		probe->time_ps = times(probe->time_ps, edit->integer);
	if (probe->kind == PROBE_LATENCY || probe->kind == PROBE_BANDWIDTH)
		probe->time_ps = times(probe->time_ps, edit->memory);
	writer_put(editor->writer, &record);
	probe->cpu++;
	probe->time_ps = times(probe->time_ps, edit->second_core);
	if (edit->second_core && probe_is_per_core(probe->kind))
		writer_put(editor->writer, &record);
}

/* The chosen function has about a third of the time to begin with. */
static void put_sample(struct editor *editor, const struct record *record)
{
	const struct catalog *catalog = editor->catalog;
	uint32_t frame =
		catalog->stacks.items[catalog_index(catalog, RECORD_STACK, record->sample.stack)]
			.frame;
	const char *name = catalog->functions.items[catalog->frames.items[frame].function].name;
	bool is_chosen = editor->edit.function && text_equal(name, editor->edit.function);

	for (uint64_t i = 0; i < times(SAMPLE_COPIES, is_chosen ? 3 * editor->edit.cpu - 2 : 1);
	     i++)
		writer_put(editor->writer, record);
}

/* What was recorded, and how well. */
static void edit_origin(struct editor *editor, struct record *record)
{
	const struct edit *edit = &editor->edit;

	if (record->type == RECORD_START) {
		record->start.node = editor->name;
		record->start.target = edit->target ?: record->start.target;
		record->start.rate_hz = edit->rate_hz ?: record->start.rate_hz;
		record->start.is_traced = !edit->is_cpu_only;
	} else if (record->type == RECORD_THREAD && edit->process) {
		record->thread.process_name = edit->process;
	} else if (record->type == RECORD_FUNCTION && edit->prefix) {
		record->function.name = fmt("%s%s", edit->prefix, record->function.name);
	} else if (record->type == RECORD_PROGRESS) {
		record->progress.samples_lost = edit->samples_lost;
		record->progress.mappings_lost = edit->mappings_lost;
	} else if (record->type == RECORD_END && edit->note) {
		writer_put(editor->writer, &(struct record){ RECORD_NOTE, .note = { edit->note } });
	}
}

static void put_edited(struct editor *editor, struct record record)
{
	const struct edit *edit = &editor->edit;

	edit_origin(editor, &record);
	if (record.type == RECORD_FACT && edit->model && text_equal(record.fact.name, "cpu.model"))
		record.fact.value = edit->model;
	if (record.type == RECORD_MODULE && edit->build && record.module.kind == MODULE_PROGRAM)
		record.module.build_id = edit->build;
	if (record.type == RECORD_SERIES && text_equal(record.series.name, "cpu.steal"))
		editor->steal_series = record.series.id;
	if (record.type == RECORD_SERIES && text_equal(record.series.name, "cpu.irq"))
		editor->irq_series = record.series.id;
	if (record.type == RECORD_STATES)
		edit_states(editor, &record.states);
	if (record.type == RECORD_DISK_USE) {
		uint64_t *bytes = writable(editor, &record.disk_use.bytes);

		bytes[IO_WRITE] = times(bytes[IO_WRITE], edit->traffic);
		record.disk_use.device_ns = times(record.disk_use.device_ns, edit->disk);
	}
	if (record.type == RECORD_WORK)
		edit_work(edit, &record.work);
	if (record.type == RECORD_READINGS)
		edit_readings(editor, &record.readings);
	if (record.type == RECORD_PROBE)
		put_probe(editor, record);
	else if (edit->cut_s && seconds(record.time_ns) > edit->cut_s && record.type != RECORD_END)
		return;
	else if (record.type == RECORD_SAMPLE)
		put_sample(editor, &record);
	else
		writer_put(editor->writer, &record);
}

void make_node(const char *name, struct edit edit)
{
	struct error err;
	CLEANUP(reader_cleanup)
	struct reader *reader = reader_open(fmt("%s/format-1-node.data", getenv("SAMPLES")), &err);
	CLEANUP(writer_cleanup)
	struct writer *writer = writer_new(
		open(fmt("%s.data", name), O_WRONLY | O_CREAT | O_TRUNC, 0600), name, &err);
	CLEANUP(catalog_cleanup) struct catalog *catalog = catalog_new();
	struct editor editor = { edit, name, writer, .catalog = catalog };

	cr_assert(reader && writer, "%s", err.message);
	for (struct record record; reader_next(reader, &record);) {
		catalog_add(catalog, &record);
		put_edited(&editor, record);
	}
	cr_assert_eq(writer_finish(writer, &err), 0);
}
