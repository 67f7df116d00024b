#include "runtimes/php/build.h"

#include "base/alloc.h"

/*
 * PHP loads only extensions that have its own build ID, which changes with the layout. The current
 * frame is given by its offset in executor_globals.
 */
static const struct {
	const char *build_id;
	struct wire_php layout;
} versions[] = {
	{ "API420220829,NTS", { 488, 80, 88, 152, 160, 72 } },  /* 8.2 */
	{ "API420230831,NTS", { 488, 76, 80, 144, 152, 72 } },  /* 8.3 */
	{ "API420240924,NTS", { 488, 96, 104, 168, 176, 88 } }, /* 8.4 */
	{ "API420250925,NTS", { 512, 96, 104, 168, 176, 88 } }, /* 8.5 */
};

static const struct activity_pattern patterns[] = { { "zend_gc_collect_cycles*", &collecting },
						    {} };

struct extension *php_detect(Elf *elf)
{
	enum {
		GLOBALS,
		INTERPRETER,
		SYMBOL_COUNT
	};
	static const char *const names[SYMBOL_COUNT] = { "executor_globals", "execute_ex" };
	struct range symbols[SYMBOL_COUNT] = {};
	Elf_Data *constants = section_data(section_named(elf, ".rodata", &(GElf_Shdr){}));

	elf_find_symbols(elf, names, symbols, SYMBOL_COUNT);

	struct php_build build = { { PHP_LANGUAGE, extension_free, .activities = patterns },
				   .interpreter = symbols[INTERPRETER] };

	for (size_t i = 0; constants && symbols[GLOBALS].start && i < ARRAY_SIZE(versions); i++) {
		const char *id = versions[i].build_id;

		if (!memmem(constants->d_buf, constants->d_size, id, strlen(id) + 1))
			continue;
		build.layout = versions[i].layout;
		build.layout.current_frame += symbols[GLOBALS].start;
	}
	return alloc_copy(&build, sizeof(build));
}
