#include "runtimes/go/program.h"

#include "base/text.h"
#include "runtimes/go/switches.h"
#include "symbols/lookup.h"

#define ROOTS    "runtime.goexit,runtime.mstart,runtime.rt0_go"
#define INJECTED "runtime.asyncPreempt,runtime.sigpanic"

#define MODULE_TEXT_AT 176

static const struct gopclntab *table_of(const struct extension *extension)
{
	return &((const struct go_program *)extension)->table;
}

static struct function_info describe(const struct gopclntab *table,
				     const struct go_function *function)
{
	return (struct function_info){ function->name, gopclntab_file(table, function),
				       function->start, function->size_bytes };
}

/* The table also has the C that Go's own linker took in, where it tells no sizes. */
static bool function_at(const struct extension *extension, uint64_t address, bool has_symbol,
			struct function_info *info)
{
	const struct go_function *function = gopclntab_find(table_of(extension), address);

	if (!function || !*function->name || (!function->frame_sizes && has_symbol))
		return false;
	*info = describe(table_of(extension), function);
	return true;
}

static void each_function(const struct extension *extension,
			  void (*visit)(void *context, struct function_info info), void *context)
{
	vec_each (function, &table_of(extension)->functions)
		if (function->frame_sizes)
			visit(context, describe(table_of(extension), function));
}

static bool frame_at(const struct extension *extension, uint64_t address, struct fixed_frame *frame)
{
	const struct go_function *function = gopclntab_find(table_of(extension), address);
	int64_t bytes =
		function ? gopclntab_frame_bytes(table_of(extension), function, address) : -1;

	if (bytes < 0)
		return false;
	*frame = (struct fixed_frame){ (uint64_t)bytes, text_list_has(ROOTS, function->name),
				       text_list_has(INJECTED, function->name) };
	return frame->is_root || !go_switches_at(table_of(extension), address);
}

static void free_program(struct extension *extension)
{
	AUTO_FREE struct go_program *program = (struct go_program *)extension;

	free((void *)program->table.bytes);
	vec_free(&program->table.functions);
}

/* For a table that does not say, as none does from Go 1.26 on. */
static uint64_t text_start_of(Elf *elf)
{
	GElf_Shdr header;

	if (section_named(elf, ".go.module", &header))
		return elf_pointer_at(elf, header.sh_addr + MODULE_TEXT_AT);

	struct range symbol = {};

	elf_find_symbols(elf, (const char *[]){ "runtime.text" }, &symbol, 1);
	/* Go's code is the first in .text only if no C linker has put start-up code there. */
	if (!symbol.start && !section_named(elf, ".init", &header) &&
	    section_named(elf, ".text", &header))
		return header.sh_addr;
	return symbol.start;
}

/* In a position-independent program the table may be anywhere in a section that it shares. */
static bool load_table(struct gopclntab *table, Elf *elf)
{
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						".data.rel.ro" };
	uint64_t text_start = text_start_of(elf);
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		Elf_Data *data = section_data(section_named(elf, sections[i], &header));

		for (size_t at = 0; data && at < data->d_size; at += sizeof(uint64_t)) {
			const char *bytes = (const char *)data->d_buf + at;
			size_t size = data->d_size - at;

			gopclntab_load(table, bytes, size, text_start);
			if (!table->functions.count)
				continue;
			/* The section's bytes will not last. */
			vec_free(&table->functions);
			gopclntab_load(table, alloc_copy(bytes, size), size, text_start);
			return true;
		}
	}
	return false;
}

struct extension *go_detect(Elf *elf)
{
	struct go_program program = { .extension = { GO_LANGUAGE, free_program, function_at,
						     each_function, .frame_at = frame_at } };

	if (!load_table(&program.table, elf))
		return NULL;
	vec_each (function, &program.table.functions)
		program.has_cgo |= text_equal(function->name, "crosscall2");
	program.thread_local_bytes = elf_thread_local_bytes(elf);
	return alloc_copy(&program, sizeof(program));
}
