/* What can be said of functions that have no names. */
#pragma once

#include "profile/profile.h"

/* Gives each its named caller, and lists the modules that have much of them. The totals must be
 * known. */
void unnamed_find(struct profile *profile);
