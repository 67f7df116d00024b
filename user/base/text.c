#include "base/text.h"

#include <errno.h>

#include "base/buffer.h"

static bool is_printable(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool surrogate = code >= 0xd800 && code < 0xe000;

	return !control && !layout && !surrogate && (code | 1) != 0xffff &&
	       code <= 0x10ffff; /* XML forbids those two */
}

/* The length of the printable character that the text begins with, or 0. */
static size_t printable_length(const uint8_t *text)
{
	static const uint32_t lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (text[0] < 0x80)
		return is_printable(text[0]);
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;

	size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	uint32_t code = text[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= lowest[length] && is_printable(code) ? length : 0;
}

size_t text_printable_bytes(const char *text)
{
	const uint8_t *at = (const uint8_t *)text;

	for (size_t length; (length = *at >= ' ' && *at <= '~' ? 1 : printable_length(at));)
		at += length;
	return (size_t)(at - (const uint8_t *)text);
}

char *text_printable(const char *text)
{
	struct buffer out = {};

	for (const uint8_t *at = (const uint8_t *)text; *at;) {
		size_t length = text_printable_bytes((const char *)at);
		char escape[5];

		buffer_put(&out, at, length);
		at += length;
		if (*at)
			buffer_put(&out, escape, (size_t)sprintf(escape, "\\x%02x", *at++));
	}
	vec_push(&out, 0);
	return (char *)out.items;
}

bool text_to_u64(const char *text, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	return *text >= '0' && *text <= '9' && !*end && !errno;
}

bool text_list_has(const char *list, const char *word)
{
	for (size_t length; *list; list += length + (list[length] == ',')) {
		length = strcspn(list, ",");
		if (length == strlen(word) && text_starts(list, word))
			return true;
	}
	return false;
}

char *text_escaped(const char *text, char quote)
{
	struct buffer escaped = {};

	for (; *text; text++) {
		if (*text == quote || *text == '\\')
			vec_push(&escaped, '\\');
		vec_push(&escaped, (uint8_t)*text);
	}
	vec_push(&escaped, 0);

	AUTO_FREE char *raw = (char *)escaped.items;

	return text_printable(raw);
}

char *shell_quoted(const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@";
	AUTO_FREE char *printable = text_printable(word);
	struct buffer quoted = {};

	if (*word && !word[strspn(word, plain)])
		return alloc_text(word);
	/* Only this form of quoting can hold a newline and stay on one line. */
	if (!text_equal(word, printable)) {
		AUTO_FREE char *escaped = text_escaped(word, '\'');

		return alloc_printf("$'%s'", escaped);
	}
	vec_push(&quoted, '\'');
	for (; *word; word++)
		buffer_put(&quoted, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
	buffer_put(&quoted, "'", 2);
	return (char *)quoted.items;
}

char *path_joined(const char *folder, const char *name)
{
	return alloc_printf("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

bool path_is_system(const char *path)
{
	static const char *const folders[] = {
		"/lib/",       "/lib32/",     "/lib64/",       "/usr/lib/",
		"/usr/lib32/", "/usr/lib64/", "/usr/libexec/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (text_starts(path, folders[i]))
			return true;
	return false;
}

static bool is_within_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

char *text_abridged(const char *text, size_t max_bytes)
{
	size_t length = strlen(text), head = 2 * max_bytes / 3, tail = length - max_bytes / 3;

	if (length <= max_bytes + strlen("..."))
		return alloc_text(text);
	while (head && is_within_character(text[head]))
		head--;
	while (is_within_character(text[tail]))
		tail++;
	return alloc_printf("%.*s...%s", (int)head, text, text + tail);
}
