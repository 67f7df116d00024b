/* The JSON documents, which the pages are also drawn from. The caller owns each. */
#pragma once

#include "profile/timeline.h"
#include "render/analysis.h"
#include "render/json_values.h"

/* All of a report but its functions. */
json_t *profile_summary_json(const struct profile *profile);
json_t *timeline_document(const struct timeline *timeline);
json_t *comparison_document(const struct comparison *comparison);
json_t *diagnosis_document(const struct diagnosis *diagnosis);
