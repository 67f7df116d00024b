/* Guessing which of some names a mistyped word was meant to be. */
#pragma once

#include "base/util.h"

/* Set `word`, leave the rest zero, and offer each name. It borrows the word and the names. */
struct guess {
	const char *word;
	const char *meant; /* the first of the nearest names; NULL if none is near */
	size_t slips;      /* between the two */
};

void guess_offer(struct guess *guess, const char *name);
