/* Helpers for text, most of which comes from a target and cannot be trusted. */
#pragma once

#include "base/alloc.h"

/*
 * Returns a copy that is valid UTF-8 and safe on a terminal: control characters, line separators,
 * direction overrides and stray bytes become \xNN. The caller frees it.
 */
NONNULL_RESULT char *text_printable(const char *text);

/* How much of its beginning that leaves as it is. */
size_t text_printable_bytes(const char *text);

/* The same, with a backslash before each backslash and each such quote. */
NONNULL_RESULT char *text_escaped(const char *text, char quote);

/* A copy of at most about that many bytes, with ... for its middle. The caller frees it. */
NONNULL_RESULT char *text_abridged(const char *text, size_t max_bytes);

/* The word as a shell must be given it. The caller frees it. */
NONNULL_RESULT char *shell_quoted(const char *word);

/* The caller frees it. */
NONNULL_RESULT char *path_joined(const char *folder, const char *name);

/* Whether it is in a folder where a distribution keeps its libraries. */
bool path_is_system(const char *path);

/* Reads all of the text as a decimal number. */
bool text_to_u64(const char *text, uint64_t *value);

/* Whether a list such as "cpu,cpuacct" has the word as one of its items. */
bool text_list_has(const char *list, const char *word);

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

/* What follows the last slash. */
static inline const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
