/* What every JSON format shares. */
#pragma once

#include <jansson.h>
#include <math.h>

#include "base/intern.h"

static inline json_t *count_json(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, INT64_MAX));
}

/* 0 stands for unknown. */
static inline json_t *count_or_null(uint64_t count)
{
	return count ? count_json(count) : json_null();
}

static inline json_t *real_or_null(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static inline json_t *text_or_null(const char *text)
{
	return *text ? json_string(text) : json_null();
}

static inline json_t *texts_json(const struct text_list *texts)
{
	json_t *list = json_array();

	vec_each (text, texts)
		json_array_append_new(list, json_string(*text));
	return list;
}

static inline void print_json(FILE *out, const json_t *json)
{
	json_dumpf(json, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
	fputc('\n', out);
}

static inline json_t *counts_json(const char *const *names, const uint64_t *counts, size_t count)
{
	json_t *object = json_object();

	for (size_t i = 0; i < count; i++)
		json_object_set_new(object, names[i], count_json(counts[i]));
	return object;
}
