#pragma once

#include "runtimes/ruby/objects.h"

/* The line of the instruction that ends at that word of the body's code; 0 if it has none. */
unsigned ruby_line(const struct ruby_heap *heap, uint64_t body, uint64_t end_word);
