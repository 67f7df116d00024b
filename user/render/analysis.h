/* The output formats of a diagnosis and of a comparison. */
#pragma once

#include "analysis/comparison.h"
#include "analysis/diagnosis.h"

typedef void diagnosis_function(FILE *out, const struct diagnosis *diagnosis);
typedef void comparison_function(FILE *out, const struct comparison *comparison);

struct diagnosis_format {
	const char *name;
	diagnosis_function *render;
};

struct comparison_format {
	const char *name;
	comparison_function *render;
	bool needs_stacks;
};

/* Each ends with a row that has no name. The first is the default. */
extern const struct diagnosis_format diagnosis_formats[];
extern const struct comparison_format comparison_formats[];

diagnosis_function diagnosis_text, diagnosis_json, diagnosis_html;
comparison_function comparison_text, comparison_json, comparison_svg, comparison_html;
