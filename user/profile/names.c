#include "profile/names.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/buffer.h"
#include "base/text.h"

#define DEMANGLE_OPTIONS (DMGL_PARAMS | DMGL_ANSI)

char *name_symbol(const struct catalog_function *function, const struct catalog_module *module)
{
	const char *module_name = path_name(module->path);

	if (*function->name)
		return alloc_text(function->name);
	if (function->size_bytes)
		return alloc_printf("%s+0x%" PRIx64, module_name, function->start);
	return *module_name == '[' ? alloc_text(module_name) : alloc_printf("[%s]", module_name);
}

struct demangling {
	struct buffer text;
	jmp_buf too_long;
};

/* A short symbol can refer back to itself and expand to terabytes. Only a jump stops libiberty. */
static void append(const char *piece, size_t length, void *context)
{
	struct demangling *demangling = context;

	if (demangling->text.count + length > RECORD_MAX_TEXT_BYTES)
		longjmp(demangling->too_long, 1);
	buffer_put(&demangling->text, piece, length);
}

static bool demangle(const char *symbol, struct demangling *demangling)
{
	if (setjmp(demangling->too_long))
		return false;
	/* Rust's older symbols are valid C++ ones too, so it goes first. */
	if (rust_demangle_callback(symbol, DEMANGLE_OPTIONS, append, demangling))
		return true;
	demangling->text.count = 0;
	return cplus_demangle_v3_callback(symbol, DEMANGLE_OPTIONS, append, demangling);
}

char *name_demangled(const char *symbol)
{
	struct demangling demangling = {};

	if (!demangle(symbol, &demangling)) {
		vec_free(&demangling.text);
		return alloc_text(symbol);
	}
	vec_push(&demangling.text, 0);
	return (char *)demangling.text.items;
}

bool module_is_runtime(const struct catalog_module *module)
{
	/* By name, since a package manager may have put them anywhere. */
	static const char *const runtimes[] = {
		"ld-linux",      "ld-musl",     "libc.so",      "libm.so",
		"libpthread.so", "libgcc_s.so", "libstdc++.so", "libc++.so",
	};

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (text_starts(path_name(module->path), runtimes[i]))
			return true;
	return module->kind == MODULE_KERNEL || module->kind == MODULE_VDSO;
}

bool module_is_system(const struct catalog_module *module)
{
	static const char *const folders[] = {
		"/lib/",       "/lib32/",     "/lib64/",       "/usr/lib/",
		"/usr/lib32/", "/usr/lib64/", "/usr/libexec/",
	};

	if (module->kind == MODULE_PROGRAM)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (text_starts(module->path, folders[i]))
			return true;
	return module_is_runtime(module);
}

const char *cause_process(const struct catalog *catalog, const struct record_cause *cause)
{
	const char *name = catalog_thread(catalog, cause->thread)->process_name;

	return *name ? name : "[unknown]";
}
