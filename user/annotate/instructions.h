#pragma once

#include "annotate/subject.h"

/*
 * Each of the subject's blocks has the addresses that were sampled, in order. This puts its whole
 * instructions in their place, or leaves it empty and notes why.
 */
void instructions_read(struct subject *subject);
