#include "symbols/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/auxv.h>

#include "arch/arch.h"
#include "base/map.h"
#include "base/text.h"
#include "symbols/debug_frame.h"
#include "symbols/elf_symbols.h"
#include "symbols/folded.h"
#include "symbols/plt.h"
#include "symbols/sections.h"
#include "symbols/source.h"

#define ENTRY_CODE_BYTES 64

struct binary {
	Elf *elf;
	void *image; /* the bytes behind elf, if it is not read from a file */
	Dwarf *debug_frame;
	Dwarf_CFI *eh_frame;
	VEC(GElf_Phdr) segments;
	struct bounds bounds;
	struct symtab symtab;
	VEC(struct extension *) extensions;
	const struct extension *table; /* the one of them that lists functions, or NULL */
	const struct activity_pattern *activities; /* of one of them, or NULL */
	struct map activity_rows;                  /* an address to its row there, plus one */
	struct dwarf_files dwarf_files;
	struct build_id build_id;
	bool is_program;
	bool is_c_library; /* whose many names for one address are all synonyms */
	uint64_t entry;
};

/* "" if it has none. */
static const char *soname_of(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(section_named(elf, ".dynamic", &header));
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			return elf_strptr(elf, header.sh_link, entry.d_un.d_val) ?: "?";
	return "";
}

static void load_segments(struct binary *binary, const GElf_Ehdr *header)
{
	GElf_Phdr segment;

	for (int i = 0; i < header->e_phnum && gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			vec_push(&binary->segments, segment);
	binary->entry = header->e_entry;

	const char *soname = soname_of(binary->elf);

	/* The C library has an entry point too, so that it can print its version. */
	binary->is_program = header->e_type == ET_EXEC || (header->e_entry && !*soname);
	binary->is_c_library = text_starts(soname, "ld-linux") || text_starts(soname, "libc.so") ||
			       text_starts(soname, "libm.so");
}

/* A runtime's own table says the same, and is there when this is not. */
static void load_debug_frame(struct binary *binary, int fd)
{
	if (binary->debug_frame || binary->table)
		return;
	binary->debug_frame = debug_frame_open(fd);
	if (binary->debug_frame)
		bounds_add(&binary->bounds, dwarf_getelf(binary->debug_frame), ".debug_frame");
}

static void load_call_frames(struct binary *binary, int fd)
{
	GElf_Shdr header;

	if (!section_named(binary->elf, ".eh_frame", &header) ||
	    header.sh_size <= MAX_SECTION_BYTES)
		binary->eh_frame = dwarf_getcfi_elf(binary->elf);
	bounds_add(&binary->bounds, binary->elf, ".eh_frame");
	load_debug_frame(binary, fd);
}

/* Takes the symbols and rules of the debug file, and keeps open whichever file has DWARF. */
static bool load_debug_file(struct binary *binary, int own_fd, const struct debug_search *search)
{
	bool is_own = has_dwarf(binary->elf);
	AUTO_CLOSE int fd =
		is_own ? fcntl(own_fd, F_DUPFD_CLOEXEC, 0) : debug_file_open(search, binary->elf);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	bool is_complete = elf && !is_own && elf_symbols_add(&binary->symtab, elf);

	if (!is_own)
		load_debug_frame(binary, fd);
	if (elf && has_dwarf(elf))
		binary->dwarf_files =
			(struct dwarf_files){ .shared_fd = shared_dwarf_open(search, elf),
					      .fd = take_fd(&fd) };
	elf_end(elf);
	return is_complete;
}

/* libelf keeps every section that it has read, so this uses a handle that is then closed. */
static bool load_tables(struct binary *binary, int fd, const GElf_Ehdr *header,
			const struct binary_inspector *inspect)
{
	Elf *brief = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	Elf *elf = brief ?: binary->elf;

	if (header->e_machine == ARCH_ELF_MACHINE)
		plt_load(&binary->symtab, elf);
	if (inspect && inspect->look && gelf_getclass(elf) == ELFCLASS64)
		inspect->look(inspect->context, binary, elf);

	bool is_complete = elf_symbols_add(&binary->symtab, elf);

	elf_end(brief);
	return is_complete;
}

static void load_mini_debug_info(struct binary *binary)
{
	size_t size;
	AUTO_FREE char *image = mini_debug_info(binary->elf, &size);
	Elf *elf = image ? elf_memory(image, size) : NULL;

	if (elf)
		elf_symbols_add(&binary->symtab, elf);
	elf_end(elf);
}

static int load(struct binary *binary, int fd, const struct debug_search *search,
		const struct binary_inspector *inspect, struct error *err)
{
	GElf_Ehdr header;

	binary->dwarf_files = (struct dwarf_files){ -1, -1 };
	if (elf_kind(binary->elf) != ELF_K_ELF || !gelf_getehdr(binary->elf, &header))
		return fail(err, ENOEXEC, "it is not an ELF file");
	load_segments(binary, &header);
	if (!binary->segments.count)
		return fail(err, ENOEXEC, "its ELF headers describe nothing to load");
	binary->build_id = build_id_of(binary->elf);

	bool is_complete = load_tables(binary, fd, &header, inspect);

	load_call_frames(binary, fd);
	if (search)
		is_complete |= load_debug_file(binary, fd, search);
	if (!is_complete)
		load_mini_debug_info(binary);
	elf_symbols_seal(&binary->symtab, binary->elf, &binary->bounds, is_complete);
	elf_cntl(binary->elf, ELF_C_FDDONE);

	return 0;
}

struct binary *binary_open(int fd, const struct debug_search *search,
			   const struct binary_inspector *inspect, struct error *err)
{
	CLEANUP(binary_cleanup) struct binary *binary = alloc_zeroed(1, sizeof(*binary));

	elf_version(EV_CURRENT);
	binary->elf = elf_begin(fd, ELF_C_READ, NULL);
	return load(binary, fd, search, inspect, err) ? NULL : TAKE(binary);
}

struct binary *binary_open_vdso(struct error *err)
{
	const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!own) {
		error_set(err, ENOENT, "this process has no vDSO to compare");
		return NULL;
	}

	CLEANUP(binary_cleanup) struct binary *binary = alloc_zeroed(1, sizeof(*binary));
	size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;

	elf_version(EV_CURRENT);
	binary->image = alloc_copy(own, size);
	binary->elf = elf_memory(binary->image, size);
	return load(binary, -1, NULL, NULL, err) ? NULL : TAKE(binary);
}

const char *binary_build_id(const struct binary *binary)
{
	return binary->build_id.hex;
}

bool binary_starts_at(const struct binary *binary, uint64_t address)
{
	return binary->entry && address - binary->entry < ENTRY_CODE_BYTES;
}

bool binary_is_program(const struct binary *binary)
{
	return binary->is_program;
}

bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	vec_each (segment, &binary->segments) {
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

struct function_info binary_function_at(const struct binary *binary, uint64_t address)
{
	const struct symtab *table = &binary->symtab;
	const struct symbol *symbol = symtab_find(table, address);
	struct function_info info;

	if (binary->table && binary->table->function_at(binary->table, address, symbol, &info))
		return info;
	if (symbol)
		return (struct function_info){ symtab_text(table, symbol->name),
					       symtab_text(table, symbol->file), symbol->start,
					       symbol->size_bytes };

	const struct range *range = bounds_find(&binary->bounds, address);

	return (struct function_info){ "", "", range ? range->start : 0,
				       range ? range->size_bytes : 0 };
}

char *binary_folded_name(const struct binary *binary, uint64_t start)
{
	if (binary->is_c_library ||
	    (binary->table &&
	     binary->table->function_at(binary->table, start, false, &(struct function_info){})))
		return NULL;
	return folded_name(&binary->symtab, start);
}

static uint64_t offset_of(const struct binary *binary, uint64_t address)
{
	vec_each (segment, &binary->segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return address - segment->p_vaddr + segment->p_offset;
	return 0;
}

struct table_visit {
	const struct binary *binary;
	function_visitor *visit;
	void *context;
};

static void visit_from_table(void *context, struct function_info info)
{
	const struct table_visit *table = context;
	uint64_t offset = offset_of(table->binary, info.start);

	if (offset)
		table->visit(table->context,
			     &(struct function_entry){ info.name, offset, info.size_bytes, false });
}

void binary_each_function(const struct binary *binary, function_visitor *visit, void *context)
{
	if (binary->table)
		binary->table->each_function(binary->table, visit_from_table,
					     &(struct table_visit){ binary, visit, context });
	vec_each (symbol, &binary->symtab.symbols) {
		const struct range *range = bounds_find(&binary->bounds, symbol->start);
		AUTO_FREE char *folded = binary_folded_name(binary, symbol->start);

		if (range && range->start == symbol->start && offset_of(binary, symbol->start))
			visit(context, &(struct function_entry){
					       folded ?: symtab_text(&binary->symtab, symbol->name),
					       offset_of(binary, symbol->start), symbol->size_bytes,
					       symbol->is_resolver });
	}
}

Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!dwarf_cfi_addrframe(binary->eh_frame, address, &frame) ||
	    !dwarf_cfi_addrframe(dwarf_getcfi(binary->debug_frame), address, &frame))
		return frame;
	return NULL;
}

bool binary_is_mute(const struct binary *binary)
{
	return !binary->symtab.symbols.count && !binary->bounds.count && !binary->table;
}

void binary_extend(struct binary *binary, struct extension *extension)
{
	vec_push(&binary->extensions, extension);
	if (extension->function_at)
		binary->table = extension;
	binary->activities = binary->activities ?: extension->activities;
}

const struct extension *binary_extension(const struct binary *binary, const char *language)
{
	vec_each (extension, &binary->extensions)
		if (text_equal((*extension)->language, language))
			return *extension;
	return NULL;
}

bool binary_fixed_frame_at(const struct binary *binary, uint64_t address, struct fixed_frame *frame)
{
	return binary->table && binary->table->frame_at(binary->table, address, frame);
}

const struct activity collecting = { .label = "[GC]" }, compiling = { .label = "[JIT compiler]" };

const struct activity *binary_activity_at(struct binary *binary, uint64_t address)
{
	const struct activity_pattern *patterns = binary->activities;

	if (!patterns)
		return NULL;
	if (!map_get(&binary->activity_rows, address)) {
		const char *name = binary_function_at(binary, address).name;
		uint32_t row = 0;

		while (patterns[row].pattern && fnmatch(patterns[row].pattern, name, FNM_EXTMATCH))
			row++;
		map_set(&binary->activity_rows, address, row + 1);
	}
	return patterns[map_get(&binary->activity_rows, address) - 1].activity;
}

struct dwarf_files binary_take_dwarf(struct binary *binary)
{
	return (struct dwarf_files){ take_fd(&binary->dwarf_files.fd),
				     take_fd(&binary->dwarf_files.shared_fd) };
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->eh_frame)
		dwarf_cfi_end(binary->eh_frame);
	dwarf_close(binary->debug_frame);
	elf_end(binary->elf);
	vec_free(&binary->segments);
	vec_free(&binary->bounds);
	vec_each (extension, &binary->extensions)
		(*extension)->free(*extension);
	vec_free(&binary->extensions);
	map_free(&binary->activity_rows);
	cleanup_fd(&binary->dwarf_files.fd);
	cleanup_fd(&binary->dwarf_files.shared_fd);
	symtab_free(&binary->symtab);
	free(binary->image);
	free(binary);
}
