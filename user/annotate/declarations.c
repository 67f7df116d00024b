#include "annotate/declarations.h"

#include <ctype.h>

#include "base/text.h"

/* A JVM gives the line of a method's first statement. */
#define MAX_HEADING_LINES 8
/* Python and PHP give that of the first decorator or attribute. */
#define MAX_DECORATOR_LINES 20

struct gathering {
	struct declarations *declarations;
	struct intern *texts;
	unsigned before;
};

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

/* Closures, blocks, operators and the top level have no name that is sure to be in the source. */
static void add(void *context, const char *name, unsigned line)
{
	const struct gathering *gathering = context;
	const char *end = name + strcspn(name, "<[?!="), *start = end;

	while (start > name && is_in_word(start[-1]))
		start--;
	if (start == end || !line || strpbrk(name, " {$") || text_starts(name, "operator"))
		return;
	vec_push(gathering->declarations,
		 { intern_printf(gathering->texts, "%.*s", (int)(end - start), start), line,
		   gathering->before });
}

void declarations_gather(struct declarations *declarations, struct subject *subject,
			 const char *file, uint64_t address)
{
	bool is_of_jvm =
		text_ends(file, ".java") || text_ends(file, ".kt") || text_ends(file, ".scala");
	struct gathering gathering = { declarations, subject->texts,
				       is_of_jvm ? MAX_HEADING_LINES : 0 };

	if (subject->source)
		source_each_declaration(subject->source, address, file, add, &gathering);
	vec_each (function, &subject->profile->functions)
		if (function->origin.kind == MODULE_INTERPRETED &&
		    text_equal(function->origin.path, file))
			add(&gathering, function->title, (unsigned)function->origin.start);
}

static bool has_word(const char *line, const char *word)
{
	for (const char *at = line; (at = strstr(at, word)); at++)
		if ((at == line || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
			return true;
	return false;
}

static bool is_on_lines(const char *word, const struct text_list *lines, uint64_t first,
			uint64_t last)
{
	for (uint64_t number = first; number <= MIN(last, lines->count); number++)
		if (has_word(lines->items[number - 1], word))
			return true;
	return false;
}

/* A macro may make a function whose name it does not spell out. */
static bool is_macro_call(const char *text)
{
	size_t capitals = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");

	return (capitals > 1 && text[capitals] == '(') || text_starts(text, "#[derive");
}

static enum declared check_one(const struct declaration *declaration, const struct text_list *lines)
{
	if (declaration->line > lines->count)
		return DECLARED_ELSEWHERE;

	const char *line = lines->items[declaration->line - 1], *text = line + strspn(line, " \t");
	unsigned after = *text == '@' || text_starts(text, "#[") ? MAX_DECORATOR_LINES : 0;

	if (is_on_lines(declaration->name, lines,
			declaration->line - MIN(declaration->before, declaration->line - 1),
			(uint64_t)declaration->line + after))
		return DECLARED_THERE;
	return is_macro_call(text) || !is_on_lines(declaration->name, lines, 1, lines->count)
		       ? DECLARED_UNKNOWN
		       : DECLARED_ELSEWHERE;
}

enum declared declarations_check(const struct declarations *declarations,
				 const struct text_list *lines, unsigned first, unsigned last)
{
	enum declared worst = DECLARED_UNKNOWN;
	unsigned low = 0, high = UINT32_MAX;

	vec_each (declaration, declarations) {
		low = declaration->line <= first ? MAX(low, declaration->line) : low;
		high = declaration->line > last ? MIN(high, declaration->line) : high;
	}
	vec_each (declaration, declarations) {
		enum declared found = declaration->line >= low && declaration->line <= high
					      ? check_one(declaration, lines)
					      : DECLARED_UNKNOWN;

		worst = MAX(worst, found);
	}
	return worst;
}
