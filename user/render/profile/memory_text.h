/* The summaries of the memory, alloc and leaks views. */
#pragma once

#include "profile/profile.h"

void print_memory(FILE *out, const struct accounts *accounts);
void print_heap(FILE *out, const struct profile *profile);

/* What a reader must know of the heap's figures, in whole sentences. The caller frees it. */
char *heap_caveats(const struct heap_account *heap);
