/* The output formats of ebprof annotate. */
#pragma once

#include "annotate/annotation.h"

/* Unless `is_full`, a format may leave out what is far from any weight. */
typedef void annotation_function(FILE *out, const struct annotations *annotations, bool is_full);

struct annotation_format {
	const char *name;
	annotation_function *render;
};

/* Ends with a row that has no name. The first is the default. */
extern const struct annotation_format annotation_formats[];

annotation_function annotation_text, annotation_json;
