#pragma once

#include "annotate/subject.h"

/* Gives the annotation the lines and the addresses that have weight, by file and by block. */
void subject_weigh(struct subject *subject);
