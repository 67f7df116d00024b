/* Where a source file's functions began when it was used. An edit mostly moves some of them. */
#pragma once

#include "annotate/subject.h"

struct declaration {
	const char *name; /* one word, which belongs to the subject's texts */
	unsigned line;
	unsigned before; /* how many lines above that the name may be */
};

/* Zero it to begin, and release it with vec_free. */
struct declarations {
	struct declaration *items;
	size_t count, capacity;
};

/* From the DWARF of the code at that address, or for a script from the recording. */
void declarations_gather(struct declarations *declarations, struct subject *subject,
			 const char *file, uint64_t address);

enum declared {
	DECLARED_UNKNOWN,
	DECLARED_THERE,
	DECLARED_ELSEWHERE,
};

/* Looks for the functions that begin between two lines, and for the nearest on either side. */
enum declared declarations_check(const struct declarations *declarations,
				 const struct text_list *lines, unsigned first, unsigned last);
