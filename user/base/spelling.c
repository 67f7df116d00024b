#include "base/spelling.h"

#include <ctype.h>

#include "base/text.h"

#define MAX_LETTERS      40
#define LETTERS_PER_SLIP 3

/* A slip is a letter added, dropped or changed, or two neighbours swapped. Case is none. */
static size_t count_slips(const char *a, const char *b)
{
	size_t slips[MAX_LETTERS + 1][MAX_LETTERS + 1] = {}; /* between a[0..i) and b[0..j) */
	size_t a_length = strlen(a), b_length = strlen(b);

	if (MAX(a_length, b_length) > MAX_LETTERS)
		return SIZE_MAX;
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				slips[i][j] = i + j;
				continue;
			}

			bool differ = tolower((unsigned char)a[i - 1]) !=
				      tolower((unsigned char)b[j - 1]);
			size_t least = MIN(slips[i - 1][j], slips[i][j - 1]) + 1;

			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				least = MIN(least, slips[i - 2][j - 2] + 1);
			slips[i][j] = MIN(least, slips[i - 1][j - 1] + differ);
		}
	}
	return slips[a_length][b_length];
}

void guess_offer(struct guess *guess, const char *name)
{
	size_t slips = count_slips(guess->word, name);
	bool is_start = strlen(guess->word) >= LETTERS_PER_SLIP && text_starts(name, guess->word);
	bool is_near = is_start || slips <= MAX(strlen(name) / LETTERS_PER_SLIP, 1);

	if (is_near && (!guess->meant || slips < guess->slips)) {
		guess->meant = name;
		guess->slips = slips;
	}
}
