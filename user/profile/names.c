#include "profile/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/buffer.h"
#include "base/text.h"

#define DEMANGLE_OPTIONS (DMGL_PARAMS | DMGL_ANSI)
#define PLT_SUFFIX       "@plt"

char *name_symbol(const struct catalog_function *function, const struct catalog_module *module)
{
	const char *module_name = path_name(module->path);

	if (*function->name)
		return alloc_text(function->name);
	if (function->size_bytes)
		return alloc_printf("%s+0x%" PRIx64, module_name, function->start);
	return *module_name == '[' ? alloc_text(module_name) : alloc_printf("[%s]", module_name);
}

static bool is_piece_suffix(const char *suffix)
{
	static const char *const kinds[] = { "cold",     "part", "isra",       "constprop",
					     "lto_priv", "llvm", "localalias", "clone" };
	size_t length = strcspn(suffix, ".");
	bool is_numbered = suffix[length] && isdigit((unsigned char)suffix[length + 1]);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (length == strlen(kinds[i]) && text_starts(suffix, kinds[i]))
			return is_numbered || (!suffix[length] && text_equal(kinds[i], "cold"));
	return false;
}

size_t symbol_base_length(const char *symbol)
{
	/* The first dot begins the suffixes of a C symbol. That of a Go symbol ends its package. */
	size_t length = strcspn(symbol, ".");
	const char *llvm = strstr(symbol, ".llvm.");

	if (length && symbol[length] && is_piece_suffix(symbol + length + 1))
		return length;
	return llvm ? (size_t)(llvm - symbol) : strlen(symbol);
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

	if (text_ends(symbol, PLT_SUFFIX)) {
		AUTO_FREE char *target =
			alloc_printf("%.*s", (int)(strlen(symbol) - strlen(PLT_SUFFIX)), symbol);
		AUTO_FREE char *plain =
			strchr(target, '@') ? alloc_text(target) : name_demangled(target);

		return alloc_printf("%s" PLT_SUFFIX, plain);
	}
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
		"libjvm.so",     "libpython3",  "python3",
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
		return module_is_runtime(module);
	if (module->kind == MODULE_INTERPRETED &&
	    (text_starts(module->path, "<frozen ") || strstr(module->path, "/lib/python3")))
		return true;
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
