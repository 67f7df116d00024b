/* A profile as a JSON document, which a page is also drawn from. */
#pragma once

#include "profile/profile.h"
#include "render/common/json_values.h"

/* All of a report but its functions. The caller owns it. */
json_t *profile_summary_json(const struct profile *profile);

/* A weight, and the name of the unit that it is given in. */
json_t *amount_json(const struct profile *profile, uint64_t weight);
const char *amount_unit(const struct profile *profile);
