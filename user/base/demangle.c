#include "base/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/buffer.h"
#include "base/text.h"

#define DEMANGLE_OPTIONS (DMGL_PARAMS | DMGL_ANSI)
#define PLT_SUFFIX       "@plt"
#define MAX_NAME_BYTES   16384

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

	if (demangling->text.count + length > MAX_NAME_BYTES)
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
