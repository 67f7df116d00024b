/* A profile's exact totals in words and small tables, for the head of a text report. */
#pragma once

#include "profile/profile.h"

/* Prints what belongs to the profile's view. */
void print_accounts(FILE *out, const struct profile *profile);

/* Its part on block I/O. */
void print_disks(FILE *out, const struct accounts *accounts);

/* Ends a table that was cut short. */
void print_more(FILE *out, size_t shown, size_t count, const char *what);
