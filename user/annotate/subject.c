#include "annotate/subject.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/demangle.h"
#include "base/text.h"
#include "symbols/debug_package.h"

static void note_age(struct subject *subject, int fd)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return;

	uint64_t written_ns = timespec_ns(status.st_mtim) + 1;

	subject->built_unix_ns = MIN(subject->built_unix_ns ?: UINT64_MAX, written_ns);
}

static void open_symbols(struct subject *subject, const char *path)
{
	AUTO_CLOSE int fd = open_built(path, subject->annotation->function->origin.build_id);
	struct error ignored;

	subject->binary =
		fd < 0 ? NULL
		       : binary_open(fd, &(struct debug_search){ open_regular, NULL, path }, NULL,
				     &ignored);
	if (!subject->binary)
		return;

	struct dwarf_files files = binary_take_dwarf(subject->binary);

	note_age(subject, files.fd);
	subject->source = source_open(files.fd, files.shared_fd);
}

static void note_missing_code(struct subject *subject, const struct origin *origin)
{
	subject_note(
		subject,
		"No instructions: %s %s. Put the file with the build ID %s in a folder and add --symbols DIR, or use --debuginfod.",
		origin->path,
		access(origin->path, F_OK)   ? "is not on this machine"
		: access(origin->path, R_OK) ? "cannot be read"
					     : "is not the build that was recorded",
		origin->build_id);
}

static void note_missing_lines(struct subject *subject, const struct origin *origin)
{
	vec_each (member, &subject->members)
		if (member->line)
			return;

	AUTO_FREE char *package = debug_package_of(origin->path, origin->build_id);
	AUTO_FREE char *shown = text_printable(package ?: "");

	if (package)
		subject_note(subject, "No source lines: install %s, or use --debuginfod.", shown);
	else
		subject_note(
			subject,
			"No source lines: build with -g and record again, or put the debug file of %s in a folder and add --symbols DIR.",
			path_name(origin->path));
}

static void open_build(struct subject *subject, const struct origin *origin)
{
	struct symbol_store *store = subject->request->store;
	const char *path = origin->path;

	subject->code_fd = open_built(path, origin->build_id);
	if (subject->code_fd < 0 && (path = store_code(store, origin->build_id)))
		subject->code_fd = open_built(path, origin->build_id);
	if (subject->code_fd < 0)
		note_missing_code(subject, origin);
	note_age(subject, subject->code_fd);
	open_symbols(subject, store_symbols(store, origin->build_id) ?: path ?: "");
}

void subject_open(struct subject *subject)
{
	const struct origin *origin = &subject->annotation->function->origin;
	struct place place;

	subject->code_fd = -1;
	if (origin->kind == MODULE_INTERPRETED)
		return;
	if (origin->kind != MODULE_PROGRAM && origin->kind != MODULE_LIBRARY) {
		subject_note(
			subject,
			"No source or instructions: the code of %s is in no file that can be read.",
			subject->annotation->function->module);
		return;
	}
	if (*origin->build_id)
		open_build(subject, origin);
	else
		subject_note(
			subject,
			"No instructions: %s has no build ID, so no file can be shown to be the same. Link it with -Wl,--build-id.",
			origin->path);
	/* A debug file may have been installed since the recording. */
	vec_each (member, &subject->members) {
		if (member->line ||
		    !subject_place(subject, member->code.address, member->code.level, &place))
			continue;
		member->file = intern_printable(subject->texts, place.file);
		member->line = place.line;
	}
	note_missing_lines(subject, origin);
}

bool subject_place(const struct subject *subject, uint64_t address, bool is_inlined,
		   struct place *place)
{
	const char *symbol = subject->annotation->function->symbol;
	struct place places[MAX_INLINE_DEPTH];
	size_t count = subject->source ? source_places(subject->source, address, places) : 0;

	*place = count ? places[0] : (struct place){ "", "", 0 };
	for (size_t level = 1; is_inlined && level < count; level++) {
		*place = places[level];
		if (symbol_base_length(place->name) == strlen(symbol) &&
		    text_starts(place->name, symbol))
			return true;
	}
	return !is_inlined;
}

void subject_release(struct subject *subject)
{
	vec_free(&subject->members);
	cleanup_fd(&subject->code_fd);
	binary_free(subject->binary);
	source_free(subject->source);
}
