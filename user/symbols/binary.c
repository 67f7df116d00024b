#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <sys/auxv.h>

#include "base/text.h"
#include "symbols/elf_symbols.h"
#include "symbols/sections.h"

#define MAX_BUILD_ID_BYTES 64
/* libdw reads all debug sections to reach .debug_frame, so larger ones go without it. */
#define MAX_DEBUG_BYTES (64U << 20)

struct binary {
	Elf *elf;
	void *image; /* the bytes behind elf, if it is not read from a file */
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame, *debug_frame;
	VEC(GElf_Phdr) segments;
	struct bounds bounds;
	struct symtab symtab;
	char build_id[2 * MAX_BUILD_ID_BYTES + 1];
	bool is_program;
};

/* The C library has an interpreter too, so that it can print its version, but it has a soname. */
static bool has_soname(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(section_named(elf, ".dynamic", &header));
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			return true;
	return false;
}

static void load_segments(struct binary *binary, const GElf_Ehdr *header)
{
	GElf_Phdr segment;

	for (int i = 0; i < header->e_phnum && gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			vec_push(&binary->segments, segment);
	binary->is_program =
		header->e_type == ET_EXEC || (header->e_entry && !has_soname(binary->elf));
}

static void load_build_id(struct binary *binary)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &bytes);

	for (ssize_t i = 0; i < MIN(size, MAX_BUILD_ID_BYTES); i++)
		sprintf(binary->build_id + 2 * i, "%02x", ((const uint8_t *)bytes)[i]);
}

/* How much memory the debug sections would take, inflated. */
static uint64_t debug_bytes(Elf *elf)
{
	uint64_t total = 0;
	GElf_Shdr header;
	GElf_Chdr inflated;

	for (Elf_Scn *section = NULL;
	     total <= MAX_DEBUG_BYTES && section_next(elf, &section, &header);) {
		if (!strstr(section_name(elf, &header), "debug_"))
			continue;
		if (header.sh_size <= MAX_DEBUG_BYTES && gelf_getchdr(section, &inflated))
			header.sh_size = inflated.ch_size;
		total += MIN(header.sh_size, UINT32_MAX);
	}
	return total;
}

static void load_call_frames(struct binary *binary)
{
	GElf_Shdr header;

	if (!section_named(binary->elf, ".eh_frame", &header) ||
	    header.sh_size <= MAX_SECTION_BYTES)
		binary->eh_frame = dwarf_getcfi_elf(binary->elf);
	if (section_named(binary->elf, ".debug_frame", &header) &&
	    debug_bytes(binary->elf) <= MAX_DEBUG_BYTES) {
		binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
		binary->debug_frame = dwarf_getcfi(binary->dwarf);
	}
	bounds_load(&binary->bounds, binary->elf);
}

static int load(struct binary *binary, struct error *err)
{
	GElf_Ehdr header;

	if (elf_kind(binary->elf) != ELF_K_ELF || !gelf_getehdr(binary->elf, &header))
		return fail(err, ENOEXEC, "it is not an ELF file");
	load_segments(binary, &header);
	if (!binary->segments.count)
		return fail(err, ENOEXEC, "its ELF headers describe nothing to load");
	load_build_id(binary);
	load_call_frames(binary);
	elf_symbols_load(&binary->symtab, binary->elf, &binary->bounds);
	elf_cntl(binary->elf, ELF_C_FDDONE);
	return 0;
}

struct binary *binary_open(int fd, struct error *err)
{
	CLEANUP(binary_cleanup) struct binary *binary = alloc_zeroed(1, sizeof(*binary));

	elf_version(EV_CURRENT);
	binary->elf = elf_begin(fd, ELF_C_READ, NULL);
	return load(binary, err) ? NULL : TAKE(binary);
}

struct binary *binary_open_vdso(struct error *err)
{
	CLEANUP(binary_cleanup) struct binary *binary = alloc_zeroed(1, sizeof(*binary));
	const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!own) {
		error_set(err, ENOENT, "this process has no vDSO to compare");
		return NULL;
	}

	size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;

	elf_version(EV_CURRENT);
	binary->image = alloc_copy(own, size);
	binary->elf = elf_memory(binary->image, size);
	return load(binary, err) ? NULL : TAKE(binary);
}

const char *binary_build_id(const struct binary *binary)
{
	return binary->build_id;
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

	if (symbol)
		return (struct function_info){ symtab_text(table, symbol->name),
					       symtab_text(table, symbol->file), symbol->start,
					       symbol->size_bytes };

	const struct range *range = bounds_find(&binary->bounds, address);

	return (struct function_info){ "", "", range ? range->start : 0,
				       range ? range->size_bytes : 0 };
}

Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!dwarf_cfi_addrframe(binary->eh_frame, address, &frame) ||
	    !dwarf_cfi_addrframe(binary->debug_frame, address, &frame))
		return frame;
	return NULL;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->eh_frame)
		dwarf_cfi_end(binary->eh_frame);
	dwarf_end(binary->dwarf);
	elf_end(binary->elf);
	vec_free(&binary->segments);
	vec_free(&binary->bounds);
	symtab_free(&binary->symtab);
	free(binary->image);
	free(binary);
}
