#include "annotate/instructions.h"

#include "annotate/disassembler.h"
#include "base/demangle.h"
#include "symbols/lookup.h"

#define MAX_BLOCK_BYTES (1U << 20)

struct reading {
	struct subject *subject;
	Elf *elf;
	struct disassembler *disassembler;
};

static const char *text_of(const struct subject *subject, const struct code_block *block,
			   const struct decoded *decoded)
{
	bool leaves = decoded->target && decoded->target - block->start >= block->size_bytes;
	const char *symbol = leaves && subject->binary
				     ? binary_function_at(subject->binary, decoded->target).name
				     : "";
	AUTO_FREE char *name = name_demangled(symbol);
	AUTO_FREE char *text = alloc_printf(*name ? "%s <%s>" : "%s%s", decoded->text, name);

	return intern_printable(subject->texts, text);
}

/* After bytes that cannot be decoded, a sample is the next sure start of an instruction. */
static uint64_t next_start(const struct code_block *sampled, uint64_t address)
{
	vec_each (sample, &sampled->instructions)
		if (sample->address > address && sample->spent.self)
			return sample->address;
	return sampled->start + sampled->size_bytes;
}

/* Moves the weight of those from `*next` on that lie within the instruction. */
static void take_samples(struct instruction *instruction, const struct code_block *sampled,
			 size_t *next)
{
	for (; *next < sampled->instructions.count; ++*next) {
		const struct instruction *sample = &sampled->instructions.items[*next];

		if (sample->address >= instruction->address + instruction->size_bytes)
			return;
		instruction->spent.self += sample->spent.self;
		instruction->spent.total += sample->spent.total;
		instruction->file = sample->file;
		instruction->line = sample->line;
	}
}

static void read_block(const struct reading *reading, struct code_block *block,
		       const struct code_block *sampled)
{
	struct subject *subject = reading->subject;
	struct cursor rest = elf_bytes_at(reading->elf, block->start),
		      code = cursor_slice(&rest, block->size_bytes);
	size_t next = 0;

	if (rest.failed || !block->size_bytes || block->size_bytes > MAX_BLOCK_BYTES) {
		subject_note(
			subject,
			"No instructions for %s: its bounds are unknown, or it is larger than 1 MiB.",
			block->name);
		return;
	}
	for (uint64_t address = block->start; cursor_left(&code);) {
		struct decoded decoded = disassembler_decode(reading->disassembler, code, address);
		struct place place;
		bool is_own = subject_place(subject, address, block->is_inlined, &place);
		struct instruction instruction = {
			address, decoded.size_bytes ?: next_start(sampled, address) - address,
			.file = intern_printable(subject->texts, place.file), .line = place.line
		};

		take_samples(&instruction, sampled, &next);
		if (is_own || instruction.spent.total) {
			instruction.text = text_of(subject, block, &decoded);
			vec_push(&block->instructions, instruction);
		}
		cursor_bytes(&code, instruction.size_bytes);
		address += instruction.size_bytes;
	}
}

void instructions_read(struct subject *subject)
{
	Elf *elf = subject->code_fd < 0 ? NULL : elf_begin(subject->code_fd, ELF_C_READ, NULL);
	struct error err;
	GElf_Ehdr header;
	bool has_code = elf && gelf_getehdr(elf, &header);
	CLEANUP(disassembler_cleanup)
	struct disassembler *disassembler =
		has_code ? disassembler_new(header.e_machine, &err) : NULL;

	if (has_code && !disassembler)
		subject_note(subject, "No instructions: %s.", err.message);
	vec_each (block, &subject->annotation->blocks) {
		struct code_block sampled = *block;

		block->instructions = (typeof(block->instructions)){};
		if (disassembler)
			read_block(&(struct reading){ subject, elf, disassembler }, block,
				   &sampled);
		vec_free(&sampled.instructions);
	}
	elf_end(elf);
}
