#include "symbols/lookup.h"

#include "base/text.h"

static void visit_table(Elf *elf, const char *section, symbol_visitor *visit, void *context)
{
	GElf_Shdr header, names_header;
	Elf_Data *data = section_data(section_named(elf, section, &header));
	Elf_Scn *names_section = data ? elf_getscn(elf, header.sh_link) : NULL;
	const Elf_Data *names =
		gelf_getshdr(names_section, &names_header) && names_header.sh_type == SHT_STRTAB
			? section_data(names_section)
			: NULL;
	GElf_Sym symbol;

	if (!names || !names->d_size || ((const char *)names->d_buf)[names->d_size - 1])
		return;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++)
		if (symbol.st_shndx && symbol.st_name < names->d_size)
			visit(context, (const char *)names->d_buf + symbol.st_name, &symbol);
}

void elf_each_symbol(Elf *elf, symbol_visitor *visit, void *context)
{
	visit_table(elf, ".dynsym", visit, context);
	visit_table(elf, ".symtab", visit, context);
}

struct search {
	const char *const *names;
	struct range *found;
	size_t count;
};

static void match_symbol(void *context, const char *name, const GElf_Sym *symbol)
{
	const struct search *search = context;

	for (size_t i = 0; i < search->count; i++)
		if (search->names[i] && *name == *search->names[i] &&
		    text_equal(name, search->names[i]))
			search->found[i] = (struct range){ symbol->st_value, symbol->st_size };
}

void elf_find_symbols(Elf *elf, const char *const names[], struct range found[], size_t count)
{
	elf_each_symbol(elf, match_symbol, &(struct search){ names, found, count });
}

struct cursor elf_bytes_at(Elf *elf, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; section_next(elf, &section, &header);) {
		Elf_Data *data = header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_ALLOC) &&
						 address - header.sh_addr < header.sh_size
					 ? section_data(section)
					 : NULL;

		if (!data)
			continue;

		struct cursor bytes = cursor_over(data->d_buf, data->d_size);

		cursor_bytes(&bytes, address - header.sh_addr);
		return bytes;
	}
	return cursor_over(NULL, 0);
}

uint64_t elf_number_at(Elf *elf, uint64_t address, size_t size)
{
	struct cursor bytes = elf_bytes_at(elf, address);

	return cursor_fixed(&bytes, size);
}

uint64_t elf_pointer_at(Elf *elf, uint64_t address)
{
	uint64_t stored = elf_number_at(elf, address, sizeof(stored));
	GElf_Shdr header;
	GElf_Rela entry;

	for (Elf_Scn *section = NULL; !stored && section_next(elf, &section, &header);) {
		Elf_Data *data = header.sh_type == SHT_RELA ? section_data(section) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
			if (entry.r_offset == address && !GELF_R_SYM(entry.r_info))
				return (uint64_t)entry.r_addend;
	}
	return stored;
}

uint64_t elf_thread_local_bytes(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_TLS)
			return segment.p_memsz;
	return 0;
}
