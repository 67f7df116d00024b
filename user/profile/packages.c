#include "profile/packages.h"

#include <ctype.h>

#include "base/text.h"
#include "profile/names.h"

#define MAX_GROUPS 10
/* The time that glibc takes to find a group grows as the square of the path's length. */
#define MAX_PATH_BYTES 1024

/* Where a package manager keeps a package. The first row that matches a path is its rule. */
static const struct layout {
	const char *pattern;
	size_t name_group;
	const char *swap; /* a character of the name, and what stands for it in the language */
} layouts[] = {
	/* clang-format off */
	{ ".*/(site|dist)-packages/([^/.]+)", 2, "" },
	{ ".*/lib(64)?/python[0-9.]+t?/(lib-dynload/_?)?([^/.]+)", 3, "" },
	{ "^<frozen ([^.>]+)", 1, "" },
	{ ".*/(gems|extensions/[^/]+/[^/]+)/([^/]+)-([0-9][^/]*|[0-9a-f]{12})/", 2, "" },
	{ ".*/specifications/(default/)?([^/]+)-[0-9][^/]*\\.gemspec$", 2, "" },
	{ ".*/(lib(64)?(/[^/]*-linux-[^/]*)?|share)/ruby/((vendor|site)_ruby/)?([0-9][0-9.+]*/)?([^/]*-linux[^/]*/)?([^/.]+)", 8, "" },
	{ ".*/(node_modules|share/nodejs|lib(/[^/]*-linux-[^/]*)?/nodejs)/((@[^/]+/)?[^/]+)", 3, "" },
	{ "^(node):", 1, "" },
	{ ".*/vendor/([^/]+(/[^/.]+)?)/.*\\.php$", 1, "" },
	{ ".*/share/php/([^/.]+)", 1, "" },
	{ "^([^/<].*)/[^/]+(\\.(java|class|kt|scala|groovy|clj)|\\$[^/.]+)$", 1, "/." },
	{ ".*/pkg/mod/([^@]+)@v[0-9]", 1, "" },
	{ "^([^/][^@]*)@v[0-9]", 1, "" }, /* Go, with -trimpath */
	{ ".*/registry/(src/[^/]+/)?([^/]+)-[0-9]+\\.[0-9][^/]*/.*\\.rs$", 2, "-_" },
	{ ".*/library/([^/]+)/src/.*\\.rs$", 1, "-_" },
	/* clang-format on */
};

struct packages {
	regex_t patterns[ARRAY_SIZE(layouts)];
	struct intern names, path_keys;
	VEC(const char *) by_path; /* in step with path_keys; "" if the path names none */
};

struct packages *packages_new(void)
{
	struct packages *packages = alloc_zeroed(1, sizeof(*packages));

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (regcomp(&packages->patterns[i], layouts[i].pattern, REG_EXTENDED))
			alloc_exhausted();
	return packages;
}

static const char *start_of(struct packages *packages, const char *text, size_t length)
{
	return intern_printf(&packages->names, "%.*s", (int)length, text);
}

/* Go's cache of modules writes a capital as ! and the small letter. */
static const char *spelled(struct packages *packages, const char *text, size_t length,
			   const char *swap)
{
	AUTO_FREE char *name = alloc_zeroed(length + 1, 1);

	for (size_t from = 0, to = 0; from < length; from++, to++) {
		name[to] = text[from];
		if (text[from] == '!' && from + 1 < length)
			name[to] = (char)toupper((unsigned char)text[++from]);
		else if (text[from] == *swap)
			name[to] = swap[1];
	}
	return intern_text(&packages->names, name);
}

static const char *match_layouts(struct packages *packages, const char *path)
{
	regmatch_t groups[MAX_GROUPS];

	for (size_t i = 0; strlen(path) <= MAX_PATH_BYTES && i < ARRAY_SIZE(layouts); i++) {
		const regmatch_t *name = &groups[layouts[i].name_group];

		if (!regexec(&packages->patterns[i], path, MAX_GROUPS, groups, 0))
			return spelled(packages, path + name->rm_so,
				       (size_t)(name->rm_eo - name->rm_so), layouts[i].swap);
	}
	return "";
}

static const char *package_at(struct packages *packages, const char *path)
{
	const char **known = intern_row(&packages->path_keys, &packages->by_path, (uintptr_t)path);

	*known = *known ?: match_layouts(packages, path);
	return **known ? *known : NULL;
}

/* The import path, as in net/http.(*conn).serve. What has none is the runtime's or the compiler's.
 */
static const char *go_package(struct packages *packages, const char *name)
{
	const char *slash = memrchr(name, '/', strcspn(name, "[(")) ?: name;
	const char *end = slash + strcspn(slash, ".:");

	return *end == '.' && !text_starts(name, "type..")
		       ? start_of(packages, name, (size_t)(end - name))
		       : "runtime";
}

static bool is_rust(const struct function *function)
{
	const char *hash = strchr(function->symbol, 0) -
			   MIN(strlen(function->symbol), strlen("17h0123456789abcdefE"));

	return text_ends(function->source, ".rs") || text_starts(function->symbol, "_R") ||
	       (text_starts(function->symbol, "_ZN") && text_starts(hash, "17h"));
}

/* The first path in the name begins with the crate, as in <&T as core::fmt::Debug>::fmt. */
static const char *crate_of(struct packages *packages, const char *symbol)
{
	AUTO_FREE char *name = name_demangled(symbol);
	const char *end = strstr(name, "::"), *start = end;

	while (start && start > name && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
		start--;
	return start != end ? start_of(packages, start, (size_t)(end - start)) : NULL;
}

const char *package_of(struct packages *packages, const struct function *function)
{
	const char *path = function->origin.path, *package = package_at(packages, path);
	const char *source = *function->source ? function->source : function->file;

	if (package)
		return package;
	if (function->origin.kind == MODULE_INTERPRETED && path_name(path) == path)
		return isalnum((unsigned char)*path) ? "./" : path;
	if (function->origin.kind == MODULE_INTERPRETED)
		return start_of(packages, path, (size_t)(path_name(path) - path));
	if (source_is_go(source))
		return package_at(packages, source) ?: go_package(packages, function->symbol);
	if (is_rust(function))
		package = package_at(packages, source) ?: crate_of(packages, function->symbol);
	return package ?: function->module;
}

void packages_free(struct packages *packages)
{
	if (!packages)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		regfree(&packages->patterns[i]);
	intern_free(&packages->names);
	intern_free(&packages->path_keys);
	vec_free(&packages->by_path);
	free(packages);
}
