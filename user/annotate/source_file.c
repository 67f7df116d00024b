#include "annotate/source_file.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include "annotate/declarations.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"

#define MAX_FILE_BYTES  (16U << 20)
#define MAX_LINE_BYTES  400
#define CONTEXT_LINES   2
#define TAB_WIDTH       4
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Why a file is tried. */
enum lead {
	AT_RECORDED_PATH,
	IN_WORKING_FOLDER, /* the recorded path is relative, to a folder that is not known */
	IN_GIVEN_FOLDER,
	FROM_SERVER,
};

struct search {
	struct subject *subject;
	struct annotated_file *file;
	uint64_t address;     /* of some code from it */
	unsigned first, last; /* the subject's lines */
	struct declarations declarations;
	const char *refusal; /* of a file that was there, but did not match */
};

static void cover(struct search *search, unsigned line)
{
	search->first = MIN(search->first ?: line, line);
	search->last = MAX(search->last, line);
}

static void find_extent(struct search *search)
{
	const struct subject *subject = search->subject;
	const struct origin *origin = &subject->annotation->function->origin;

	vec_each (member, &subject->members) {
		if (!member->line || !text_equal(member->file, search->file->path))
			continue;
		search->address = member->code.address;
		cover(search, member->line);
	}
	vec_each (block, &subject->annotation->blocks)
		vec_each (instruction, &block->instructions)
			if (instruction->line && text_equal(instruction->file, search->file->path))
				cover(search, instruction->line);
	if (origin->kind == MODULE_INTERPRETED && origin->start)
		cover(search, (unsigned)origin->start);
}

/* A script has no build, and its date says nothing on another machine. 0 if no date will do. */
static uint64_t latest_change_ns(const struct subject *subject)
{
	bool is_script = subject->annotation->function->origin.kind == MODULE_INTERPRETED;
	uint64_t latest_ns = is_script ? UINT64_MAX : subject->built_unix_ns;
	struct utsname system = {};

	uname(&system);
	vec_each (recording, &subject->profile->sources)
		latest_ns =
			MIN(latest_ns, is_script && !text_equal(recording->node, system.nodename)
					       ? 0
					       : recording->unix_time_ns);
	return latest_ns;
}

struct verdict {
	bool is_same;
	const char *reason;
};

static struct verdict judge(const struct search *search, enum checksum_match checksum,
			    const struct text_list *lines, uint64_t changed_ns, enum lead lead)
{
	enum declared declared =
		declarations_check(&search->declarations, lines, search->first, search->last);
	uint64_t latest_ns = latest_change_ns(search->subject);

	if (lead == FROM_SERVER)
		return (struct verdict){ true, "from debuginfod" };
	if (checksum != CHECKSUM_ABSENT)
		return checksum == CHECKSUM_SAME
			       ? (struct verdict){ true, "its checksum is in the build" }
			       : (struct verdict){ false, "its checksum is not that in the build" };
	if (declared == DECLARED_ELSEWHERE || search->last > lines->count)
		return (struct verdict){ false, "its functions are not at the recorded lines" };
	if (lead != IN_GIVEN_FOLDER && latest_ns && changed_ns > latest_ns)
		return (struct verdict){ false, "it has changed since it was built or run" };
	if (lead == AT_RECORDED_PATH && latest_ns)
		return (struct verdict){ true, "unchanged since before it was used" };
	if (declared == DECLARED_THERE && (lead == IN_GIVEN_FOLDER || latest_ns))
		return (struct verdict){ true, "checked only by where its functions begin" };
	return (struct verdict){ false, "nothing shows that it is the same file" };
}

static const char *printable_line(struct intern *texts, const char *line)
{
	struct buffer expanded = {};

	for (const char *at = line; *at && (*at != '\r' || at[1]); at++)
		if (*at == '\t')
			buffer_put(&expanded, "    ", TAB_WIDTH - expanded.count % TAB_WIDTH);
		else
			vec_push(&expanded, (uint8_t)*at);
	vec_push(&expanded, 0);

	AUTO_FREE char *brief = text_abridged((const char *)expanded.items, MAX_LINE_BYTES);

	vec_free(&expanded);
	return intern_printable(texts, brief);
}

static void take_lines(const struct search *search, const struct text_list *texts)
{
	struct annotated_file *file = search->file;
	typeof(file->lines) sampled = file->lines;
	uint64_t last = MIN((uint64_t)search->last + CONTEXT_LINES, texts->count);

	file->lines = (typeof(file->lines)){};
	for (uint64_t number = MAX(search->first, CONTEXT_LINES + 1) - CONTEXT_LINES;
	     number <= last; number++) {
		const struct annotated_line *known = vec_floor(&sampled, number);

		vec_push(&file->lines,
			 { number, printable_line(search->subject->texts, texts->items[number - 1]),
			   known && known->number == number ? known->spent : (struct spent){} });
	}
	vec_free(&sampled);
}

static char *read_file(const char *path, struct stat *status)
{
	AUTO_CLOSE int fd = open_regular(NULL, path);

	if (fd < 0 || fstat(fd, status) || status->st_size > MAX_FILE_BYTES)
		return NULL;

	AUTO_FREE char *text = alloc_zeroed((size_t)status->st_size + 1, 1);

	return read(fd, text, (size_t)status->st_size) == status->st_size ? TAKE(text) : NULL;
}

static bool try_path(struct search *search, const char *path, enum lead lead)
{
	struct subject *subject = search->subject;
	struct stat status;
	AUTO_FREE char *text = path ? read_file(path, &status) : NULL;

	if (!text)
		return false;

	enum checksum_match checksum =
		subject->source
			? source_checksum(subject->source, search->address, text, strlen(text))
			: CHECKSUM_ABSENT;
	char *rest = text + (text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	const char *shown = intern_printable(subject->texts, path);
	struct text_list lines = {};

	while (rest && *rest)
		vec_push(&lines, strsep(&rest, "\n"));

	/* A file's other date can be set to anything, and is kept by a copy. */
	struct verdict verdict = judge(search, checksum, &lines, timespec_ns(status.st_ctim), lead);

	if (verdict.is_same) {
		search->file->found = shown;
		search->file->proof = verdict.reason;
		take_lines(search, &lines);
	} else if (!search->refusal || lead == IN_GIVEN_FOLDER) {
		search->refusal = intern_printf(subject->texts, "%s is not shown, because %s",
						shown, verdict.reason);
	}
	vec_free(&lines);
	return verdict.is_same;
}

/* A checkout may be anywhere, so each end of the path is tried under it, the longest first. */
static bool try_folder(struct search *search, const char *folder, const char *path)
{
	for (const char *rest = path; rest; rest = strchr(rest, '/')) {
		rest += *rest == '/';

		AUTO_FREE char *joined = path_joined(folder, rest);

		if (!access(joined, F_OK))
			return try_path(search, joined, IN_GIVEN_FOLDER);
	}
	return false;
}

static bool try_all(struct search *search)
{
	struct subject *subject = search->subject;
	const char *folder = subject->source ? source_folder(subject->source, search->address) : "",
		   *recorded = search->file->path;
	AUTO_FREE char *path =
		*recorded == '/' || !*folder ? alloc_text(recorded) : path_joined(folder, recorded);

	if (*path == '/' && try_path(search, path, AT_RECORDED_PATH))
		return true;
	vec_each (given, &subject->request->source_folders)
		if (try_folder(search, *given, path))
			return true;
	return (*path != '/' && try_path(search, path, IN_WORKING_FOLDER)) ||
	       try_path(search,
			store_source(subject->request->store,
				     subject->annotation->function->origin.build_id, path),
			FROM_SERVER);
}

void source_file_read(struct subject *subject, struct annotated_file *file)
{
	struct search search = { subject, .file = file };

	if (*file->path == '<' || text_starts(file->path, "node:")) {
		subject_note(subject, "No source: %s is not a file.", file->path);
		return;
	}
	find_extent(&search);
	declarations_gather(&search.declarations, subject, file->path, search.address);
	if (!try_all(&search))
		subject_note(
			subject,
			"No source: %s. Name a folder that has the recorded version with --source DIR%s.",
			search.refusal
				?: intern_printf(subject->texts, "%s was not found", file->path),
			*subject->annotation->function->origin.build_id ? ", or use --debuginfod"
									: "");
	vec_free(&search.declarations);
}
