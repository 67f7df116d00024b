#include "runtimes/ruby/build.h"

#include "arch/generated.h"

/* clang-format off */
static const struct ruby_version versions[] = {
	{ 301, { .frame_bytes = 64, .thread_context = 40, .thread_queue = 104, .has_short_strings = true },
	  .body_lines = 120, .singleton_flag = 1 << 12, .last_operator = 169 },
	{ 302, { .frame_bytes = 64, .thread_context = 48, .thread_queue = 56, .thread_native = 40 },
	  .body_lines = 112, .singleton_flag = 1 << 12, .last_operator = 169 },
	{ 303, { .frame_bytes = 56, .thread_context = 48, .thread_queue = 72, .thread_native = 40,
		 .has_scheduler = true },
	  .body_lines = 112, .singleton_flag = 1 << 12, .last_operator = 169,
	  .class_path = 152, .class_attached = 128 },
	{ 304, { .frame_bytes = 56, .thread_context = 48, .thread_queue = 72, .thread_native = 40,
		 .has_scheduler = true },
	  .body_lines = 112, .singleton_flag = 1 << 13, .last_operator = 170,
	  .class_path = 152, .class_attached = 128 },
	{ 400, { .frame_bytes = 56, .thread_context = 48, .thread_queue = 72, .thread_native = 40,
		 .has_scheduler = true },
	  .body_lines = 112, .singleton_flag = 1 << 13, .last_operator = 171,
	  .class_path = 152, .class_attached = 136 },
};
/* clang-format on */

enum {
	API_VERSION,
	IS_COLLECTING,
	RUN,
	RUN_EXPORTED,
	CORE,
	MAIN,
	SYMBOL_COUNT
};

const struct ruby_version *ruby_version_numbered(unsigned number)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		if (versions[i].number == number)
			return &versions[i];
	return NULL;
}

/* Where the flag lies differs from one release and CPU to the next, but rb_during_gc reads it. */
static void find_collecting_flag(Elf *elf, struct range function, struct wire_ruby *layout)
{
	struct cursor code = elf_bytes_at(elf, function.start);
	struct flag_path path;

	if (!arch_flag_getter((struct code_window){ code.at,
						    MIN(cursor_left(&code), function.size_bytes),
						    0 },
			      &path) ||
	    path.pointer_at > UINT16_MAX || path.bit / CHAR_BIT > UINT8_MAX)
		return;
	layout->vm_objects = (uint16_t)path.pointer_at;
	layout->collecting_byte = (uint8_t)(path.bit / CHAR_BIT);
	layout->collecting_mask = (uint8_t)(1U << path.bit % CHAR_BIT);
}

struct extension *ruby_detect(Elf *elf)
{
	static const char *const names[SYMBOL_COUNT] = { "ruby_api_version", "rb_during_gc",
							 "vm_exec",          "rb_vm_exec",
							 "vm_exec_core",     "ruby_run_node" };
	struct range symbols[SYMBOL_COUNT] = {};
	GElf_Shdr data;

	elf_find_symbols(elf, names, symbols, SYMBOL_COUNT);

	uint64_t numbers = elf_number_at(elf, symbols[API_VERSION].start, sizeof(uint64_t));
	struct ruby_build build = {
		{ RUBY_LANGUAGE, .free = extension_free },
		ruby_version_numbered((uint32_t)numbers * 100 + (uint32_t)(numbers >> 32)),
		.thread_local_bytes = elf_thread_local_bytes(elf),
		.run = symbols[RUN].start ? symbols[RUN] : symbols[RUN_EXPORTED],
		.core = symbols[CORE],
		.main = symbols[MAIN],
	};

	if (section_named(elf, ".data", &data))
		build.data = (struct range){ data.sh_addr, data.sh_size };
	if (build.version)
		build.layout = build.version->layout;
	find_collecting_flag(elf, symbols[IS_COLLECTING], &build.layout);
	return alloc_copy(&build, sizeof(build));
}
