#include "render/common/paragraph.h"

#include "base/util.h"

#define PAGE_WIDTH 100

/* A command between backquotes stays on one line, so that it can be copied. */
static size_t word_length(const char *text)
{
	const char *closing = *text == '`' ? strchr(text + 1, '`') : NULL;
	size_t quoted = closing ? (size_t)(closing - text) : 0;

	return quoted + strcspn(text + quoted, " ");
}

void print_paragraph(FILE *out, const char *label, int margin, const char *text)
{
	int column = fprintf(out, "%-*s", margin, label);

	for (const char *gap = ""; *text; text += strspn(text, " "), gap = " ") {
		int length = (int)word_length(text);

		if (*gap && column + 1 + length > PAGE_WIDTH) {
			column = fprintf(out, "\n%*s", margin, "") - 1;
			gap = "";
		}
		column += fprintf(out, "%s%.*s", gap, length, text);
		text += length;
	}
	fputc('\n', out);
}

void print_more(FILE *out, size_t shown, size_t count, const char *what)
{
	if (count > shown)
		fprintf(out, "  and %zu more; --format json lists all the %s\n", count - shown,
			what);
}
