#include "runtimes/python/build.h"

#include "base/alloc.h"

/* In _Py_DebugOffsets, with which _PyRuntime begins from 3.13 on. */
#define FREE_THREADED_AT    16
#define INTERPRETERS_AT     40
#define NEXT_INTERPRETER_AT 64
#define THREADS_AT          72

/* The list of interpreters is given by its offset in _PyRuntime. */
/* clang-format off */
static const struct python_build versions[] = {
	{ .minor = 9, .code_lines = 120, .layout = {
	  .interpreters = 32, .threads = 8, .thread_id = 176, .thread_frame = 24,
	  .frame_previous = 24, .frame_code = 32, .frame_instruction = 104,
	  .code_file = 104, .code_name = 112, .code_first_line = 40, .ascii_data = 48, .wide_data = 72 } },
	{ .minor = 10, .code_lines = 120, .layout = {
	  .interpreters = 32, .threads = 8, .thread_id = 176, .thread_frame = 24, .thread_c_frame = 48,
	  .c_frame_previous = 8, .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
	  .code_file = 104, .code_name = 112, .code_first_line = 40, .ascii_data = 48, .wide_data = 72 } },
	{ .minor = 11, .code_lines = 136, .code_instructions = 184, .layout = {
	  .interpreters = 40, .threads = 16, .thread_id = 152, .thread_c_frame = 56,
	  .c_frame_current = 8, .c_frame_previous = 16,
	  .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_mark = 68,
	  .code_file = 112, .code_name = 128, .code_first_line = 72, .ascii_data = 48, .wide_data = 72 } },
	{ .minor = 12, .code_lines = 136, .code_instructions = 192, .layout = {
	  .interpreters = 40, .threads = 72, .thread_id = 136, .thread_c_frame = 56,
	  .frame_previous = 8, .frame_instruction = 56, .frame_mark = 70,
	  .code_file = 112, .code_name = 128, .code_first_line = 68, .ascii_data = 40, .wide_data = 56 } },
	{ .minor = 13, .code_lines = 136, .code_instructions = 200, .layout = {
	  .thread_id = 152, .thread_frame = 72,
	  .frame_previous = 8, .frame_instruction = 56, .frame_mark = 70,
	  .code_file = 112, .code_name = 128, .code_first_line = 68, .ascii_data = 40, .wide_data = 56 } },
	{ .minor = 14, .code_lines = 136, .code_instructions = 208, .layout = {
	  .thread_id = 152, .thread_frame = 72,
	  .frame_previous = 8, .frame_instruction = 56, .frame_mark = 74,
	  .code_file = 112, .code_name = 128, .code_first_line = 68, .ascii_data = 40, .wide_data = 56 } },
};
/* clang-format on */

enum {
	RUNTIME,
	INTERPRETER,
	VERSION, /* from 3.11 on */
	SINCE_3_10,
	SINCE_3_9,
	SYMBOL_COUNT
};

static unsigned minor_of(Elf *elf, const struct range symbols[SYMBOL_COUNT])
{
	uint64_t version = elf_number_at(elf, symbols[VERSION].start, sizeof(uint32_t));

	if (symbols[VERSION].start)
		return version >> 24 == 3 ? version >> 16 & 0xff : 0;
	return symbols[SINCE_3_10].start ? 10 : symbols[SINCE_3_9].start ? 9 : 0;
}

/* Returns false for a free-threaded build. */
static bool read_stated_offsets(Elf *elf, uint64_t runtime, struct wire_python *layout)
{
	layout->interpreters = elf_number_at(elf, runtime + INTERPRETERS_AT, sizeof(uint16_t));
	layout->next_interpreter =
		(uint16_t)elf_number_at(elf, runtime + NEXT_INTERPRETER_AT, sizeof(uint16_t));
	layout->threads = (uint16_t)elf_number_at(elf, runtime + THREADS_AT, sizeof(uint16_t));
	return !elf_number_at(elf, runtime + FREE_THREADED_AT, sizeof(uint64_t));
}

static struct python_build build_of(Elf *elf, const struct range symbols[SYMBOL_COUNT])
{
	uint64_t runtime = symbols[RUNTIME].start;
	unsigned minor = minor_of(elf, symbols);

	if (!runtime)
		return (struct python_build){ .need = "the symbol _PyRuntime, which was stripped" };
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		struct python_build build = versions[i];

		if (build.minor != minor || (!build.layout.interpreters &&
					     !read_stated_offsets(elf, runtime, &build.layout)))
			continue;
		build.layout.interpreters += runtime;
		return build;
	}
	return (struct python_build){ .need = "CPython 3.9 to 3.14, not free-threaded" };
}

struct extension *python_detect(Elf *elf)
{
	static const char *const names[SYMBOL_COUNT] = {
		"_PyRuntime",    "_PyEval_EvalFrameDefault", "Py_Version", "Py_NewRef",
		"PyCMethod_New",
	};
	struct range symbols[SYMBOL_COUNT] = {};

	elf_find_symbols(elf, names, symbols, SYMBOL_COUNT);

	struct python_build build = build_of(elf, symbols);

	build.extension = (struct extension){ PYTHON_LANGUAGE, .free = extension_free };
	build.runtime = symbols[RUNTIME];
	build.interpreter = symbols[INTERPRETER];
	return alloc_copy(&build, sizeof(build));
}
