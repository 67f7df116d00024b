/* The keys `memory` and `heap` of a report. */
#pragma once

#include <jansson.h>

#include "profile/accounts.h"

json_t *memory_json(const struct accounts *accounts);
json_t *heap_json(const struct accounts *accounts);
