/* A profile's exact totals in words and small tables, for the head of a text report. */
#pragma once

#include "profile/profile.h"

/* Prints what belongs to the profile's view. */
void print_accounts(FILE *out, const struct profile *profile);

/* Those of the only process, unless the name of the target has them. */
void print_arguments(FILE *out, const struct profile *profile);
