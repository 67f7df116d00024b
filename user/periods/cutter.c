#include "periods/cutter.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/periods/excerpt.h"
#include "recording/codec.h"

/* Half of the recorder's tick. */
#define SLACK_NS         (250 * NS_PER_MS)
#define RETRY_NS         (2 * NS_PER_S)
#define MAX_PERIOD_BYTES (64U << 20)
#define MAX_NOTES        32
/* Definitions are dropped once they are this many, and so many times more than a period uses. */
#define MIN_DROPPED 100000
#define MIN_SURPLUS 8
/* Above any of the recorder's. */
#define FIRST_CARRIED_ID (UINT64_C(1) << 32)

struct cutter {
	uint64_t period_ns;
	struct period_store store;
	struct catalog *catalog;
	struct intern keys;
	VEC(struct buffer)
	lasting; /* in step with those: records that every period or catalog needs */
	size_t notes;

	struct writer *writer;   /* NULL if the period is not being written */
	struct excerpt *excerpt; /* NULL before the start */
	uint64_t boot_ns;        /* the monotonic time of the recording's start */
	uint64_t start_ns, due_ns;
	struct record before, last; /* of progress: as the period began, and since */
};

struct cutter *cutter_new(uint64_t period_ns, struct period_store store)
{
	return alloc_copy(&(struct cutter){ period_ns, store, .catalog = catalog_new() },
			  sizeof(struct cutter));
}

static void put(void *context, const struct record *record)
{
	const struct cutter *cutter = context;

	if (cutter->writer)
		writer_put(cutter->writer, record);
}

/* A later one with the same first field takes its place. */
static void keep(struct cutter *cutter, const struct record *record)
{
	const struct field *first = record_layout(record->type)->fields;
	const char *text =
		first->kind == FIELD_TEXT ? *(const char *const *)field_in(record, first) : NULL;
	struct buffer *kept = intern_row(&cutter->keys, &cutter->lasting, record->type,
					 text ? hash_bytes(text, strlen(text))
					      : *(const uint64_t *)field_in(record, first));
	struct encoder encoder = {};

	record_encode(&encoder, record);
	vec_free(kept);
	vec_free(&encoder.fields);
	*kept = encoder.bytes;
}

static void each_lasting(const struct cutter *cutter, record_output *visit, void *context)
{
	struct decoder decoder = {};

	vec_each (kept, &cutter->lasting) {
		struct record record;

		decoder.bytes = cursor_over(kept->items, kept->count);
		if (record_decode(&decoder, &record))
			visit(context, &record);
	}
	vec_free(&decoder.numbers);
}

static bool is_heading(enum record_type type)
{
	return type == RECORD_START || type == RECORD_NOTE || type == RECORD_FACT ||
	       type == RECORD_EVENT;
}

/* The clock may have been set since the start. */
static uint64_t unix_start_ns(const struct cutter *cutter)
{
	return clock_ns(CLOCK_REALTIME) - (monotonic_ns() - cutter->boot_ns - cutter->start_ns);
}

static void put_start(void *context, const struct record *kept)
{
	const struct cutter *cutter = context;
	struct record record = *kept;

	if (record.type != RECORD_START)
		return;
	record.start.unix_time_ns = unix_start_ns(cutter);
	record.start.since_boot_ns += cutter->start_ns;
	record.start.extent = EXTENT_PERIOD;
	put(context, &record);
}

static void put_heading(void *cutter, const struct record *record)
{
	if (is_heading(record->type) && record->type != RECORD_START)
		put(cutter, record);
}

static void begin_period(struct cutter *cutter)
{
	cutter->before = cutter->last;
	cutter->start_ns = cutter->last.time_ns;
	if (cutter->due_ns < cutter->start_ns + SLACK_NS)
		cutter->due_ns +=
			cutter->period_ns *
			((cutter->start_ns + SLACK_NS - cutter->due_ns) / cutter->period_ns + 1);
	cutter->writer = cutter->store.begin(cutter->store.context, unix_start_ns(cutter));
	cutter->excerpt = excerpt_new(put, cutter, 0, true);
	excerpt_read_from(cutter->excerpt, cutter->catalog);
	each_lasting(cutter, put_start, cutter);
	each_lasting(cutter, put_heading, cutter);
}

static void end_period(struct cutter *cutter, const char *reason)
{
	put(cutter, &(struct record){ RECORD_END, cutter->last.time_ns - cutter->start_ns,
				      .end = { reason } });
	if (cutter->writer)
		cutter->store.end(cutter->store.context, TAKE(cutter->writer));
}

static void put_event(struct cutter *cutter, struct record record)
{
	if (record.type == RECORD_PROGRESS) {
		const struct record_progress *before = &cutter->before.progress;

		cutter->last = record;
		record.progress.samples_kept -= before->samples_kept;
		record.progress.samples_lost -= before->samples_lost;
		record.progress.mappings_lost -= before->mappings_lost;
		record.progress.threads_lost -= before->threads_lost;
		record.progress.traces_lost -= before->traces_lost;
	}
	record.time_ns -= MIN(record.time_ns, cutter->start_ns);
	excerpt_put(cutter->excerpt, &record);
}

static void put_definition(struct cutter *cutter, const struct record *record)
{
	enum record_type type = record->type;

	catalog_add(cutter->catalog, record);
	if (type == RECORD_NOTE ? cutter->notes++ < MAX_NOTES
				: is_heading(type) || type == RECORD_DISK || type == RECORD_PEER ||
					  type == RECORD_SERIES)
		keep(cutter, record);
	if (type == RECORD_START) {
		cutter->boot_ns = record->start.since_boot_ns;
		begin_period(cutter);
	} else if (is_heading(type)) {
		put(cutter, record);
	} else if (cutter->excerpt && type != RECORD_STEP && type != RECORD_COUNTED) {
		excerpt_amend(cutter->excerpt, record);
	}
}

void cutter_put(void *context, const struct record *record)
{
	struct cutter *cutter = context;

	if (record->type == RECORD_END)
		end_period(cutter, record->end.reason);
	else if (record_layout(record->type)->chunk == CHUNK_DEFINITIONS)
		put_definition(cutter, record);
	else if (cutter->excerpt)
		put_event(cutter, *record);
}

bool cutter_flush(void *context)
{
	const struct cutter *cutter = context;

	if (cutter->writer)
		writer_flush(cutter->writer);
	return true;
}

bool cutter_is_due(void *context, uint64_t time_ns)
{
	const struct cutter *cutter = context;
	struct error ignored;

	if (time_ns + SLACK_NS >= cutter->due_ns)
		return true;
	if (!cutter->writer || writer_check(cutter->writer, &ignored))
		return time_ns + SLACK_NS >= cutter->start_ns + RETRY_NS;
	return writer_size_bytes(cutter->writer) > MAX_PERIOD_BYTES;
}

struct carrying {
	struct catalog *catalog;
	struct excerpt *excerpt;
};

static void add_to_catalog(void *catalog, const struct record *record)
{
	catalog_add(catalog, record);
}

static void carry(void *context, enum record_type type, uint64_t id)
{
	const struct carrying *carrying = context;

	if (type == RECORD_THREAD || type == RECORD_STACK)
		catalog_alias(carrying->catalog, type, id,
			      catalog_index(carrying->catalog, type,
					    excerpt_id(carrying->excerpt, type, id)));
}

/* A wait that goes on will name its thread and its stack again, by the IDs that they had. */
static void drop_unused(struct cutter *cutter)
{
	struct catalog *catalog = catalog_new();
	CLEANUP(excerpt_cleanup)
	struct excerpt *excerpt = excerpt_new(add_to_catalog, catalog, FIRST_CARRIED_ID, false);

	excerpt_read_from(excerpt, cutter->catalog);
	excerpt_each_id(cutter->excerpt, carry, &(struct carrying){ catalog, excerpt });
	each_lasting(cutter, add_to_catalog, catalog);
	catalog_free(cutter->catalog);
	cutter->catalog = catalog;
}

static bool has_surplus(const struct cutter *cutter)
{
	const struct catalog *catalog = cutter->catalog;
	/* By roughly what each takes, here and in the recorder. */
	size_t count =
		catalog->stacks.count + 2 * catalog->frames.count + catalog->locations.count +
		6 * (catalog->functions.count + catalog->threads.count + catalog->modules.count);

	return count > MAX(MIN_DROPPED, MIN_SURPLUS * excerpt_size(cutter->excerpt)) ||
	       getenv("EBPROF_RENEW_ALWAYS");
}

bool cutter_cut(void *context)
{
	struct cutter *cutter = context;
	bool drops = has_surplus(cutter);

	end_period(cutter, END_OF_TIME);
	if (drops)
		drop_unused(cutter);
	excerpt_free(cutter->excerpt);
	begin_period(cutter);
	return drops;
}

void cutter_free(struct cutter *cutter)
{
	if (!cutter)
		return;
	if (cutter->writer)
		cutter->store.end(cutter->store.context, cutter->writer);
	excerpt_free(cutter->excerpt);
	catalog_free(cutter->catalog);
	vec_each (kept, &cutter->lasting)
		vec_free(kept);
	vec_free(&cutter->lasting);
	intern_free(&cutter->keys);
	free(cutter);
}
