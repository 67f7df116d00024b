#include "base/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/text.h"

#define DEMANGLE_OPTIONS (DMGL_PARAMS | DMGL_ANSI)
#define PLT_SUFFIX       "@plt"
#define MAX_NAME_BYTES   16384
/* libiberty refuses a longer C++ symbol, unless it is told that the stack can take it. */
#define SHORT_SYMBOL_BYTES (DEMANGLE_RECURSION_LIMIT / 2)

static bool is_piece_suffix(const char *suffix)
{
	static const char numbered[] =
		"cold,part,isra,constprop,lto_priv,llvm,localalias,clone,__part,__uniq,specialized";
	AUTO_FREE char *kind = alloc_printf("%.*s", (int)strcspn(suffix, "."), suffix);
	const char *rest = suffix + strlen(kind);

	if (!*rest)
		return text_list_has("cold,localalias,eh", kind);
	return isdigit((unsigned char)rest[1]) && text_list_has(numbered, kind);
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

char *folded_next(const char **list)
{
	const char *first = *list, *end = strstr(first, FOLDED_SEPARATOR);

	*list = end ? end + strlen(FOLDED_SEPARATOR) : NULL;
	return end ? alloc_printf("%.*s", (int)(end - first), first) : alloc_text(first);
}

struct demangling {
	const char *symbol;
	struct buffer text;
	jmp_buf too_long;
	bool is_too_long, has_worked;
};

/* A short symbol can refer back to itself and expand to terabytes. Only a jump stops libiberty. */
static void append(const char *piece, size_t length, void *context)
{
	struct demangling *demangling = context;

	demangling->is_too_long = demangling->text.count + length > MAX_NAME_BYTES;
	if (demangling->is_too_long)
		longjmp(demangling->too_long, 1);
	buffer_put(&demangling->text, piece, length);
}

static void *run_libiberty(void *context)
{
	struct demangling *demangling = context;

	if (setjmp(demangling->too_long))
		return NULL;
	/* Rust's older symbols are valid C++ ones too, so it goes first. */
	demangling->has_worked =
		rust_demangle_callback(demangling->symbol, DEMANGLE_OPTIONS, append, demangling);
	if (demangling->has_worked)
		return NULL;
	demangling->text.count = 0;
	demangling->has_worked = cplus_demangle_v3_callback(
		demangling->symbol, DEMANGLE_OPTIONS | DMGL_NO_RECURSE_LIMIT, append, demangling);
	return NULL;
}

/*
 * libiberty keeps its tables on the stack, and one of them grows as the square of the symbol's
 * length. Only a hostile symbol ever touches much of it.
 */
static void run_on_large_stack(struct demangling *demangling, size_t length)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 4 * length * length + 1024 * length);
	if (!pthread_create(&thread, &attributes, run_libiberty, demangling))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

/* Returns NULL if it is no mangled symbol, or is too large. */
static char *demangle(const char *symbol, bool *is_too_large)
{
	struct demangling demangling = { .symbol = symbol };
	size_t length = strlen(symbol);

	if (length <= SHORT_SYMBOL_BYTES)
		run_libiberty(&demangling);
	else if (length < MAX_NAME_BYTES && symbol[0] == '_')
		run_on_large_stack(&demangling, length);
	*is_too_large = demangling.is_too_long || length > SHORT_SYMBOL_BYTES;
	if (!demangling.has_worked) {
		vec_free(&demangling.text);
		return NULL;
	}
	vec_push(&demangling.text, 0);
	return (char *)demangling.text.items;
}

/*
 * Template arguments begin with an I, and what comes before the first is a symbol in itself. A
 * checksum keeps apart the functions that begin alike.
 */
static char *abbreviate(const char *symbol)
{
	bool is_nested = text_starts(symbol, "_ZN"), ignored;

	for (int length = 0; length < SHORT_SYMBOL_BYTES && symbol[length]; length++) {
		if (symbol[length] != 'I' || !text_starts(symbol, "_Z"))
			continue;

		AUTO_FREE char *head = alloc_printf("%.*s%s", length, symbol, is_nested ? "E" : "");
		AUTO_FREE char *name = demangle(head, &ignored);

		if (name)
			return alloc_printf("%s<...> #%08lx", name,
					    crc32_z(0, (const Bytef *)symbol, strlen(symbol)));
	}
	return alloc_text(symbol);
}

static char *one_demangled(const char *symbol)
{
	bool is_too_large;

	return demangle(symbol, &is_too_large)
		       ?: is_too_large ? abbreviate(symbol)
				       : alloc_text(symbol);
}

char *name_demangled(const char *symbol)
{
	const char *suffix = text_ends(symbol, PLT_SUFFIX) ? PLT_SUFFIX : "";
	AUTO_FREE char *list = alloc_printf("%.*s", (int)(strlen(symbol) - strlen(suffix)), symbol);
	struct buffer name = {};

	for (const char *rest = list; rest && name.count <= MAX_NAME_BYTES;) {
		AUTO_FREE char *one = folded_next(&rest), *plain = one_demangled(one);
		const char *after = !rest ? suffix : FOLDED_SEPARATOR;

		buffer_put(&name, plain, strlen(plain));
		buffer_put(&name, after, strlen(after));
	}
	vec_push(&name, 0);
	return (char *)name.items;
}

char *name_bare(const char *name)
{
	char *bare = alloc_zeroed(strlen(name) + 1, 1), *end = bare;
	bool is_cxx = strchr(name, '(');
	int depth = 0;

	for (const char *at = name; *at; at++) {
		bool follows_word =
			depth ||
			(at > name && (isalnum((unsigned char)at[-1]) || strchr("_>]", at[-1])));
		bool follows_operator = text_ends(bare, "operator");

		if (!depth && follows_operator) {
			size_t length = text_starts(at, "()") ? 2 : strcspn(at, "(");

			memcpy(end, at, length);
			break;
		}
		if (!depth && follows_word && *at == '(')
			break;
		if (follows_word && (*at == '<' || *at == '['))
			depth++;
		else if (depth)
			depth -= *at == '>' || *at == ']';
		else if (*at == ' ' && is_cxx && !text_ends(bare, "(anonymous"))
			end = memset(bare, 0, (size_t)(end - bare));
		else
			*end++ = *at;
	}
	return bare;
}
