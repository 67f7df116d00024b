#include "runtimes/python/frames.h"

#include "base/random.h"
#include "runtimes/memory.h"
#include "runtimes/python/lines.h"
#include "runtimes/script.h"

#define MAX_STRING_BYTES     (16U << 10)
#define MAX_LINE_TABLE_BYTES (1U << 20)
/* Past this many, code objects are forgotten and read anew, so that memory stays bounded. */
#define MAX_CODES 65536

#define MODULE_NAME   "<module>"
#define BYTES_DATA_AT 32
/* These are set in an address on the heap, and never in a count of references. */
#define ADDRESS_BITS UINT64_C(0xffff00000000)

struct code_object {
	struct script_function function;
	struct buffer lines;
};

/* Returns NULL if it is no string, or not the one that BPF saw. The caller frees it. */
static char *read_string(pid_t pid, const struct wire_python *layout, uint64_t address,
			 uint32_t hash)
{
	uint64_t state = memory_word(pid, address + PYTHON_STRING_STATE),
		 length = memory_word(pid, address + PYTHON_LENGTH);
	size_t width = python_character_bytes(state);
	bool is_compact = state >> 5 & 1;
	struct buffer bytes = {}, text = {};

	if (is_compact && width && width <= sizeof(uint32_t) && length <= MAX_STRING_BYTES &&
	    memory_append(&bytes, pid, address + python_string_data(layout, state), length * width,
			  MAX_STRING_BYTES) &&
	    (!hash || hash == memory_hash_text(bytes.items, bytes.count))) {
		for (struct cursor in = cursor_over(bytes.items, bytes.count); cursor_left(&in);)
			buffer_put_utf8(&text, cursor_fixed(&in, width));
		vec_push(&text, 0);
	}
	vec_free(&bytes);
	return (char *)text.items;
}

/* Leaves the function 0 if its names have been freed, or the process has gone. */
static struct code_object read_code(const struct python *python, pid_t pid,
				    const struct wire_python_frame *frame)
{
	const struct python_build *build = python_build(python);
	const struct wire_python *layout = &build->layout;
	bool is_alive = memory_word(pid, frame->code + layout->code_name) == frame->name &&
			memory_word(pid, frame->code + layout->code_file) == frame->file &&
			(uint32_t)memory_word(pid, frame->code + layout->code_first_line) ==
				frame->first_line;
	uint64_t lines = is_alive ? memory_word(pid, frame->code + build->code_lines) : 0;
	AUTO_FREE char *name = read_string(pid, layout, frame->name, frame->name_hash);
	AUTO_FREE char *file = read_string(pid, layout, frame->file, frame->file_hash);
	struct code_object code = {};

	/* Each module that is loaded from its bytecode has a copy of this name, which goes with it.
	 */
	if (!name && frame->name_hash == memory_hash_text(MODULE_NAME, strlen(MODULE_NAME)))
		name = alloc_text(MODULE_NAME);
	if (!name || !file || !(is_alive || (frame->name_hash && frame->file_hash)))
		return code;
	/* A freed object keeps its pointers for a while, but its count of references becomes a
	 * link. */
	if (is_alive && !(memory_word(pid, frame->code) & ADDRESS_BITS))
		memory_append(&code.lines, pid, lines + BYTES_DATA_AT,
			      memory_word(pid, lines + PYTHON_LENGTH), MAX_LINE_TABLE_BYTES);
	code.function =
		script_function(python->instance.context, name, file, (unsigned)frame->first_line);
	return code;
}

void python_forget_codes(struct python *python)
{
	vec_each (code, &python->codes)
		vec_free(&code->lines);
	vec_free(&python->codes);
	map_free(&python->by_code);
	map_free(&python->by_instruction);
}

static uint32_t number_code(struct python *python, const struct wire_python_frame *frame)
{
	uint64_t key = mix64(mix64(mix64(frame->code) ^ frame->name) ^ frame->first_line) ^
		       pair_key(frame->name_hash, frame->file_hash);

	if (python->codes.count == MAX_CODES)
		python_forget_codes(python);
	if (map_get(&python->by_code, key))
		return map_get(&python->by_code, key);

	struct code_object code = read_code(python, python->instance.tgid, frame);

	/* A forked worker that has gone ran its parent's code. */
	if (!code.function.id && python->instance.parent_tgid)
		code = read_code(python, python->instance.parent_tgid, frame);
	vec_push(&python->codes, code);
	map_set(&python->by_code, key, (uint32_t)python->codes.count);
	return (uint32_t)python->codes.count;
}

static uint32_t instruction_index(const struct python_build *build,
				  const struct wire_python_frame *frame)
{
	int64_t index = (int32_t)frame->instruction;

	if (build->code_instructions)
		index = (int64_t)(frame->instruction - frame->code - build->code_instructions);
	return (uint32_t)MAX(index, 0) / (build->minor == 10 ? 1 : PYTHON_INSTRUCTION_BYTES);
}

uint32_t python_frame(struct python *python, const struct wire_python_frame *frame)
{
	const struct runtime_context *context = python->instance.context;
	uint32_t number = number_code(python, frame);
	uint32_t instruction = instruction_index(python_build(python), frame);
	uint32_t id = map_get(&python->by_instruction, pair_key(number, instruction));
	const struct code_object *code = &python->codes.items[number - 1];

	if (id)
		return id;
	id = code->function.id
		     ? script_frame(context, code->function,
				    python_line(python_build(python)->minor,
						cursor_over(code->lines.items, code->lines.count),
						code->function.first_line, instruction))
		     : runtime_label(context, "[python]");
	map_set(&python->by_instruction, pair_key(number, instruction), id);
	return id;
}
