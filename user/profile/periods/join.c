#include "profile/periods/join.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/accounts.h"
#include "profile/periods/excerpt.h"
#include "recording/codec.h"
#include "recording/writer.h"

/* Less than this between two files is the difference of two clocks. */
#define MIN_GAP_NS (200 * NS_PER_MS)
#define MAX_NOTES  100

struct join {
	const struct join_order *order;
	struct interval_ns wanted;
	struct writer *writer;
	struct excerpt *excerpt;
	struct intern said; /* the other definitions that have been copied */
	char *node;
	uint64_t start_ns; /* in Unix time; 0 until it is known */
	uint64_t end_ns, gaps, gap_ns;
	struct record_progress progress;
	size_t notes;
	struct error skipped; /* the last file that could not be read */
};

/* One file. The times are its own, and it is taken from after `from_ns` up to `to_ns`. */
struct part {
	struct reader *reader;
	struct catalog *catalog;
	uint64_t start_ns; /* in Unix time */
	uint64_t from_ns, to_ns;
	uint64_t offset_ns; /* of from_ns in the joined recording */
	struct record_progress losses;
	bool is_last;
};

static void part_release(struct part *part)
{
	reader_free(part->reader);
	catalog_free(part->catalog);
}

static void read_part(struct part *part, struct interval_ns wanted)
{
	for (struct record record; reader_next(part->reader, &record);) {
		if (part->catalog)
			catalog_add(part->catalog, &record);
		if (record.type == RECORD_START)
			part->start_ns = record.start.unix_time_ns;
		if (record.type != RECORD_PROGRESS)
			continue;
		if (part->start_ns + record.time_ns <= wanted.from) {
			part->from_ns = record.time_ns;
			part->losses = record.progress;
		}
		if (part->start_ns + part->to_ns < wanted.to)
			part->to_ns = record.time_ns;
	}
}

static struct interval_ns recorded_in(const struct period_file *file)
{
	struct error ignored;
	CLEANUP(part_release)
	struct part part = { reader_open(file->path, &ignored), .start_ns = file->start_ns };

	if (part.reader)
		read_part(&part, (struct interval_ns){ 0, UINT64_MAX });
	return (struct interval_ns){ part.start_ns, part.start_ns + part.to_ns };
}

struct interval_ns periods_recorded(const struct period_files *files)
{
	return files->count ? (struct interval_ns){ recorded_in(files->items).from,
						    recorded_in(vec_last(files)).to }
			    : (struct interval_ns){};
}

static void put(void *writer, const struct record *record)
{
	writer_put(writer, record);
}

static void put_note(struct join *join, const char *text)
{
	if (join->notes++ < MAX_NOTES)
		writer_put(join->writer, &(struct record){ RECORD_NOTE, .note = { text } });
}

static int put_start(struct join *join, const struct part *part, struct record_start start,
		     struct error *err)
{
	if (join->node && !text_equal(join->node, start.node))
		return fail(
			err, EINVAL,
			"%s has periods of both %s and %s; keep each node's in a folder of its own",
			join->order->name, join->node, start.node);
	if (join->node)
		return 0;
	join->node = alloc_text(start.node);
	start.node = join->order->node ?: start.node;
	start.unix_time_ns = join->start_ns;
	start.since_boot_ns += start.since_boot_ns ? part->from_ns : 0;
	start.extent = EXTENT_EXCERPT;
	writer_put(join->writer, &(struct record){ RECORD_START, .start = start });
	return 0;
}

/* Every period repeats these. A fact may change back to what it was, so each of those is kept. */
static void put_repeated(struct join *join, const struct record *record)
{
	struct encoder encoder = {};
	bool is_new;

	record_encode(&encoder, record);
	intern_add(&join->said, encoder.bytes.items, encoder.bytes.count, &is_new);
	if (is_new)
		writer_put(join->writer, record);
	vec_free(&encoder.bytes);
	vec_free(&encoder.fields);
}

/* The samples are counted as they are copied, and the rest go by their rise. */
static void add_progress(struct join *join, struct part *part, struct record_progress *progress)
{
	join->progress.samples_lost += progress->samples_lost - part->losses.samples_lost;
	join->progress.mappings_lost += progress->mappings_lost - part->losses.mappings_lost;
	join->progress.threads_lost += progress->threads_lost - part->losses.threads_lost;
	join->progress.traces_lost += progress->traces_lost - part->losses.traces_lost;
	part->losses = *progress;
	*progress = join->progress;
}

/* Cuts a span to the part. Returns the share of it that is left. */
static double clip(const struct part *part, uint64_t end_ns, uint64_t *span_ns)
{
	uint64_t whole_ns = *span_ns, begin_ns = end_ns - MIN(end_ns, whole_ns);
	uint64_t before_ns = part->from_ns - MIN(part->from_ns, begin_ns),
		 after_ns = end_ns - MIN(end_ns, part->to_ns);

	*span_ns -= MIN(whole_ns, before_ns + after_ns);
	return whole_ns ? (double)*span_ns / (double)whole_ns : end_ns <= part->to_ns;
}

static void put_event(struct join *join, struct part *part, struct record record)
{
	uint64_t time_ns = record.time_ns, state_ns[STATE_COUNT] = {};
	double share = time_ns <= part->to_ns;

	if (record.type == RECORD_STATES) {
		share = clip(part, time_ns, &record.states.span_ns);
		for (size_t i = 0; i < MIN(record.states.state_ns.count, STATE_COUNT); i++)
			state_ns[i] = (uint64_t)MIN((double)record.states.state_ns.items[i] * share,
						    0x1p63);
		record.states.state_ns = (struct number_list){ state_ns, STATE_COUNT };
	} else if (record.type == RECORD_WAIT) {
		share = clip(part, time_ns, &record.wait.duration_ns);
		record.wait.others_ns =
			(uint64_t)MIN((double)record.wait.others_ns * share, 0x1p63);
		if (time_ns > part->to_ns || record.wait.ending == ENDING_NEVER)
			record.wait.ending = part->is_last ? ENDING_NEVER : ENDING_NOT_YET;
	}
	if (!share || (part->from_ns && time_ns <= part->from_ns))
		return;
	if (record.type == RECORD_PROGRESS)
		add_progress(join, part, &record.progress);
	join->progress.samples_kept += record.type == RECORD_SAMPLE;
	record.time_ns = MIN(time_ns, part->to_ns) - part->from_ns + part->offset_ns;
	excerpt_put(join->excerpt, &record);
}

static void place(struct join *join, struct part *part)
{
	uint64_t begin_ns = part->start_ns + part->from_ns;

	join->start_ns = join->start_ns ?: begin_ns;

	bool has_gap = begin_ns > join->start_ns + join->end_ns + MIN_GAP_NS;

	part->offset_ns = has_gap ? begin_ns - join->start_ns : join->end_ns;
	join->gaps += has_gap;
	join->gap_ns += part->offset_ns - join->end_ns;
	join->end_ns = part->offset_ns + part->to_ns - part->from_ns;
}

static int add_file(struct join *join, const struct period_file *file, bool is_last,
		    struct error *err)
{
	CLEANUP(part_release)
	struct part part = { reader_open(file->path, &join->skipped), catalog_new(), file->start_ns,
			     .is_last = is_last };

	if (!part.reader) {
		put_note(join, join->skipped.message);
		return 0;
	}
	read_part(&part, join->wanted);
	if (part.to_ns <= part.from_ns)
		return 0;

	/* The newest has no end yet, and nor has that of a recorder that was killed. */
	const struct damage *damage = reader_damage(part.reader);
	AUTO_FREE char *warning = damage->skipped_bytes || damage->missing_chunks
					  ? reader_warning(part.reader)
					  : NULL;

	if (warning)
		put_note(join, warning);
	place(join, &part);
	excerpt_read_from(join->excerpt, part.catalog);
	reader_rewind(part.reader);
	for (struct record record; reader_next(part.reader, &record);) {
		if (record.type == RECORD_START && put_start(join, &part, record.start, err))
			return error_result(err);
		if (record.type == RECORD_FACT)
			writer_put(join->writer, &record);
		else if (record.type == RECORD_NOTE || record.type == RECORD_EVENT ||
			 record.type == RECORD_COUNTED)
			put_repeated(join, &record);
		else if (record_layout(record.type)->chunk == CHUNK_EVENTS)
			put_event(join, &part, record);
	}
	return 0;
}

static int finish(struct join *join, struct interval_ns recorded, struct error *err)
{
	AUTO_FREE char *gaps =
		alloc_printf("nothing was recorded for %s of this time, in %llu gap%s",
			     duration_text(join->gap_ns).text, (unsigned long long)join->gaps,
			     plural(join->gaps));

	if (!join->end_ns && join->skipped.code)
		return fail(err, join->skipped.code, "%s", join->skipped.message);
	if (!join->end_ns)
		return fail(err, ENODATA,
			    "nothing was recorded in %s; the recording runs from %s to %s%s",
			    join->order->name, local_text(recorded.from).text,
			    local_text(recorded.to).text,
			    join->wanted.to <= join->wanted.from
				    ? ", and --to must be later than --from"
			    : join->wanted.from < recorded.to && join->wanted.to > recorded.from
				    ? ", with a gap at that time"
				    : "");
	if (join->gaps)
		writer_put(join->writer, &(struct record){ RECORD_NOTE, .note = { gaps } });
	writer_put(join->writer,
		   &(struct record){ RECORD_PROGRESS, join->end_ns, .progress = join->progress });
	writer_put(join->writer,
		   &(struct record){ RECORD_END, join->end_ns, .end = { END_OF_TIME } });
	return writer_finish(join->writer, err);
}

static void join_release(struct join *join)
{
	excerpt_free(join->excerpt);
	writer_free(join->writer);
	intern_free(&join->said);
	free(join->node);
}

int periods_join(const struct period_files *files, const struct join_order *order,
		 struct error *err)
{
	struct interval_ns recorded = periods_recorded(files);
	CLEANUP(join_release)
	struct join join = { order, window_resolve(&order->window, recorded),
			     .writer = writer_new(order->fd, "the joined recording", err) };

	if (!join.writer)
		return error_result(err);
	join.excerpt = excerpt_new(put, join.writer, 0, false);
	vec_each (file, files)
		if (file->start_ns < join.wanted.to &&
		    (file == vec_last(files) || !file[1].start_ns ||
		     file[1].start_ns + MIN_GAP_NS > join.wanted.from) &&
		    add_file(&join, file,
			     file == vec_last(files) || file[1].start_ns >= join.wanted.to, err))
			return error_result(err);
	return finish(&join, recorded, err);
}

int periods_join_path(const char *path, const char *node, int fd, struct error *err)
{
	AUTO_CLOSE int owned = fd;
	struct join_order order = { path, node, .fd = fd };
	AUTO_FREE char *plain = window_split(path, &order.window, err);

	if (!plain)
		return error_result(err);

	CLEANUP(period_files_release) struct period_files files = period_files_list(plain, false);

	if (!files.count && has_periods(plain))
		return fail(err, ENODATA,
			    "nothing has been written in %s yet; try again in a second", plain);
	if (!files.count)
		vec_push(&files, { .path = alloc_text(plain) });
	take_fd(&owned);
	return periods_join(&files, &order, err);
}

struct reader *periods_open(const char *path, struct error *err)
{
	if (!has_periods(path) && (!access(path, F_OK) || !strchr(path, '@')))
		return reader_open(path, err);

	AUTO_CLOSE int fd = memfd_create("ebprof", MFD_CLOEXEC);
	AUTO_FREE char *file = alloc_printf("/proc/self/fd/%d", fd);

	return periods_join_path(path, NULL, fcntl(fd, F_DUPFD_CLOEXEC, 0), err)
		       ? NULL
		       : reader_open_as(file, path, err);
}
