/*
 * Linkers lay their stubs out differently, but each stub jumps through one slot of the global
 * offset table, and the relocation of that slot says where to.
 */
#include "symbols/plt.h"

#include "arch/arch.h"
#include "base/map.h"
#include "base/text.h"
#include "symbols/sections.h"

/* The third slot of the table is the dynamic linker's, which binds a function at its first call. */
#define RESOLVER_SLOT_AT (2 * WORD_BYTES)
#define RESOLVER_STUB    "_dl_runtime_resolve@plt"
#define STUB_ALIGNMENT   16

struct slots {
	struct map by_address; /* to an index in names, plus one */
	VEC(const char *) names;
};

static void load_relocations(struct slots *slots, Elf *elf, Elf_Scn *section,
			     const GElf_Shdr *header)
{
	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
	Elf_Data *data = section_data(section), *symbol_data = section_data(symbols);
	GElf_Shdr symbols_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!data || !symbol_data || !gelf_getshdr(symbols, &symbols_header))
		return;
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);

		if ((type != ARCH_JUMP_SLOT && type != ARCH_GLOB_DAT) ||
		    !gelf_getsym(symbol_data, (int)GELF_R_SYM(relocation.r_info), &symbol))
			continue;
		vec_push(&slots->names, elf_strptr(elf, symbols_header.sh_link, symbol.st_name));
		map_set(&slots->by_address, relocation.r_offset, (uint32_t)slots->names.count);
	}
}

static const char *destination(const struct slots *slots, const uint8_t *stub, size_t size,
			       uint64_t address)
{
	for (size_t at = 0; at < size; at++) {
		uint64_t slot = arch_stub_slot(stub + at, size - at, address + at);
		uint32_t number = slot ? map_get(&slots->by_address, slot) : 0;

		if (number && number <= slots->names.count)
			return slots->names.items[number - 1];
	}
	return NULL;
}

static void load_stubs(struct symtab *table, const struct slots *slots, const Elf_Data *data,
		       const GElf_Shdr *header, size_t first)
{
	const uint8_t *bytes = data->d_buf;
	size_t size = arch_stub_bytes(bytes + first, data->d_size - first, header->sh_entsize);

	for (size_t at = first; at + size <= data->d_size; at += size) {
		const char *target = destination(slots, bytes + at, size, header->sh_addr + at);
		AUTO_FREE char *name = target ? alloc_printf("%s@plt", target) : NULL;

		if (name)
			symtab_add(table, name, 0, header->sh_addr + at, size, BINDING_GLOBAL);
	}
}

static uint64_t table_address(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(section_named(elf, ".dynamic", &header));
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_PLTGOT)
			return entry.d_un.d_ptr;
	return 0;
}

/*
 * All that comes before the first jump through a function's slot leads to the dynamic linker. That
 * is a header, or the whole section if the functions' stubs are in another.
 */
static void load_resolver_stub(struct symtab *table, Elf *elf)
{
	GElf_Shdr header;
	const Elf_Data *data = section_data(section_named(elf, ".plt", &header));
	uint64_t resolver = table_address(elf) + RESOLVER_SLOT_AT;
	bool is_lazy = false;
	size_t at = 0;

	for (; data && at < data->d_size; at++) {
		uint64_t slot = arch_stub_slot((const uint8_t *)data->d_buf + at, data->d_size - at,
					       header.sh_addr + at);

		if (slot && slot != resolver)
			break;
		is_lazy |= slot == resolver;
	}
	if (is_lazy)
		symtab_add(table, RESOLVER_STUB, 0, header.sh_addr, at - at % STUB_ALIGNMENT,
			   BINDING_GLOBAL);
}

void plt_load(struct symtab *table, Elf *elf)
{
	struct slots slots = {};
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; section_next(elf, &section, &header);)
		if (header.sh_type == SHT_RELA && (header.sh_flags & SHF_ALLOC))
			load_relocations(&slots, elf, section, &header);
	for (Elf_Scn *section = NULL; section_next(elf, &section, &header);) {
		const char *name = section_name(elf, &header);
		size_t first = (size_t)text_equal(name, ".plt") * ARCH_PLT_HEADER_BYTES;
		const Elf_Data *data = text_starts(name, ".plt") ? section_data(section) : NULL;

		if (data && data->d_size > first)
			load_stubs(table, &slots, data, &header, first);
	}
	load_resolver_stub(table, elf);
	map_free(&slots.by_address);
	vec_free(&slots.names);
}
