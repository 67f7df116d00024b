/*
 * The moments of a profile, for its page. Time is cut into slices, and a stretch of whole slices
 * has exactly the weight that --from and --to would give it.
 */
#pragma once

#include "profile/profile.h"
#include "render/common/json_values.h"

/* A round number, so that the times which people type are mostly whole slices. */
uint64_t slice_ns_of(const struct profile *profile);

/* `numbers` has the page's number for each node. selection.js says what the columns mean. */
json_t *moments_json(const struct profile *profile, const uint32_t *numbers);
