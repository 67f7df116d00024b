#include "symbols/source.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "base/cursor.h"
#include "base/map.h"
#include "base/md5.h"
#include "base/text.h"
#include "base/vec.h"
#include "symbols/sections.h"

#define MAX_DWARF_BYTES (UINT64_C(2) << 30)
#define MAX_NESTING     64

/* A range of code, and the entry that describes it. */
struct span {
	uint64_t start, end;
	Dwarf_Die die;
};

struct spans {
	struct span *items;
	size_t count, capacity;
};

struct source {
	Dwarf *dwarf, *shared;
	struct spans units; /* made here, since not every compiler writes .debug_aranges */
	struct map indexed; /* a unit's offset to its place in `functions`, plus one */
	VEC(struct spans) functions;
};

bool has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	return section_named(elf, ".debug_info", &header) ||
	       section_named(elf, ".zdebug_info", &header);
}

int shared_dwarf_open(const struct debug_search *search, Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(section_named(elf, ".gnu_debugaltlink", &header));

	if (!data)
		return -1;

	struct cursor link = cursor_over(data->d_buf, data->d_size);
	const char *path = cursor_text(&link);
	struct build_id id = build_id_from(link.at, cursor_left(&link));
	int fd = debug_file_by_id(search, &id);

	return fd >= 0 ? fd : keep_if_built(search->open(search->context, path), &id);
}

/* Reads it all into memory, and closes the descriptor. */
static Dwarf *read_dwarf(int fd)
{
	AUTO_CLOSE int owned = fd;

	return dwarf_read(owned < 0 ? NULL : elf_begin(owned, ELF_C_READ, NULL), MAX_DWARF_BYTES);
}

static void add_spans(struct spans *spans, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	/* The linker points the descriptions of code that it dropped at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			vec_push(spans, { start, end, *die });
}

struct source *source_open(int fd, int shared_fd)
{
	CLEANUP(source_cleanup) struct source *source = alloc_zeroed(1, sizeof(*source));
	const char *shared_name;
	const void *shared_id;
	Dwarf_Die die;

	elf_version(EV_CURRENT);
	source->dwarf = read_dwarf(fd);
	source->shared = read_dwarf(shared_fd);
	if (!source->dwarf)
		return NULL;
	/* Left to itself, libdw would open whatever path the file names. */
	if (source->shared)
		dwarf_setalt(source->dwarf, source->shared);
	else if (dwelf_dwarf_gnu_debugaltlink(source->dwarf, &shared_name, &shared_id))
		return NULL;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(source->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		if (die.addr)
			add_spans(&source->units, &die);
	vec_sort(&source->units, vec_compare_keys);
	return TAKE(source);
}

static void index_functions(struct spans *functions, Dwarf_Die *parent, int depth)
{
	Dwarf_Die child;

	for (int done = dwarf_child(parent, &child); !done;
	     done = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_subprogram)
			add_spans(functions, &child);
		if (depth < MAX_NESTING && dwarf_tag(&child) != DW_TAG_inlined_subroutine)
			index_functions(functions, &child, depth + 1);
	}
}

static struct span *span_at(const struct spans *spans, uint64_t address)
{
	struct span *span = vec_floor(spans, address);

	return span && address < span->end ? span : NULL;
}

static struct span *function_at(struct source *source, Dwarf_Die *unit, uint64_t address)
{
	uint32_t number = map_get(&source->indexed, dwarf_dieoffset(unit));

	if (!number) {
		struct spans functions = {};

		index_functions(&functions, unit, 0);
		vec_sort(&functions, vec_compare_keys);
		vec_push(&source->functions, functions);
		number = (uint32_t)source->functions.count;
		map_set(&source->indexed, dwarf_dieoffset(unit), number);
	}
	return span_at(&source->functions.items[number - 1], address);
}

/* Moves to the block or inlined call within the scope that holds the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	for (int done = dwarf_child(scope, &child); !done; done = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?: dwarf_diename(die) ?: "[inlined]";
}

struct inlined_visit {
	void (*visit)(void *context, const char *symbol);
	void *context;
};

static int visit_if_inlined(Dwarf_Die *function, void *context)
{
	const struct inlined_visit *visit = context;

	if (dwarf_func_inline(function) > 0)
		visit->visit(visit->context, name_of(function));
	return DWARF_CB_OK;
}

void source_each_inlined(struct source *source, void (*visit)(void *context, const char *symbol),
			 void *context)
{
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(source->dwarf, at, &at, NULL, NULL, &unit, NULL);)
		dwarf_getfuncs(&unit, visit_if_inlined, &(struct inlined_visit){ visit, context },
			       0);
}

static void set_call_site(struct place *caller, Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		caller->file = dwarf_filesrc(files, file, NULL, NULL) ?: "";
	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	caller->line = (unsigned)line;
}

size_t source_places(struct source *source, uint64_t address, struct place places[MAX_INLINE_DEPTH])
{
	struct span *unit = span_at(&source->units, address);
	struct span *function = unit ? function_at(source, &unit->die, address) : NULL;
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	Dwarf_Die scope = function ? function->die : (Dwarf_Die){};
	size_t count = 1;
	int number = 0;

	if (!line)
		return 0;
	places[0] = (struct place){ "", "", 0 };
	for (int depth = 0; function && depth < 2 * MAX_NESTING && enter_scope(&scope, address);
	     depth++) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		set_call_site(&places[count - 1], &unit->die, &scope);
		if (count == MAX_INLINE_DEPTH)
			return count;
		places[count++] = (struct place){ name_of(&scope), "", 0 };
	}
	dwarf_lineno(line, &number);
	places[count - 1].file = dwarf_linesrc(line, NULL, NULL) ?: "";
	places[count - 1].line = (unsigned)number;
	return count;
}

static const char *unit_text(const struct source *source, uint64_t address, unsigned name)
{
	struct span *unit = span_at(&source->units, address);
	Dwarf_Attribute attribute;

	return (unit ? dwarf_formstring(dwarf_attr(&unit->die, name, &attribute)) : NULL) ?: "";
}

const char *source_folder(struct source *source, uint64_t address)
{
	return unit_text(source, address, DW_AT_comp_dir);
}

struct declaration_visit {
	const char *file;
	declaration_visitor *visit;
	void *context;
};

static int visit_declaration(Dwarf_Die *function, void *context)
{
	const struct declaration_visit *visit = context;
	int line;

	if (text_equal(dwarf_decl_file(function) ?: "", visit->file) && dwarf_diename(function) &&
	    !dwarf_hasattr_integrate(function, DW_AT_artificial) &&
	    !dwarf_decl_line(function, &line))
		visit->visit(visit->context, dwarf_diename(function), (unsigned)line);
	return DWARF_CB_OK;
}

void source_each_declaration(struct source *source, uint64_t address, const char *file,
			     declaration_visitor *visit, void *context)
{
	struct span *unit = span_at(&source->units, address);

	if (unit)
		dwarf_getfuncs(&unit->die, visit_declaration,
			       &(struct declaration_visit){ file, visit, context }, 0);
}

/* Clang puts each file's MD5 in the table of lines, from DWARF 5 on. libdw does not give it out. */
enum checksum_match source_checksum(struct source *source, uint64_t address, const void *bytes,
				    size_t size)
{
	struct span *unit = span_at(&source->units, address);
	GElf_Shdr header;
	const Elf_Data *lines =
		section_data(section_named(dwarf_getelf(source->dwarf), ".debug_line", &header));
	Dwarf_Half version = 0;
	uint32_t digest[MD5_WORDS];

	if (!unit || !lines)
		return CHECKSUM_ABSENT;
	md5_buffer(bytes, size, digest);
	if (memmem(lines->d_buf, lines->d_size, digest, sizeof(digest)))
		return CHECKSUM_SAME;
	dwarf_cu_info(unit->die.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	return version >= 5 && strstr(unit_text(source, address, DW_AT_producer), "clang version")
		       ? CHECKSUM_DIFFERENT
		       : CHECKSUM_ABSENT;
}

void source_free(struct source *source)
{
	if (!source)
		return;
	vec_each (functions, &source->functions)
		vec_free(functions);
	vec_free(&source->functions);
	vec_free(&source->units);
	map_free(&source->indexed);
	dwarf_close(source->dwarf);
	dwarf_close(source->shared);
	free(source);
}
