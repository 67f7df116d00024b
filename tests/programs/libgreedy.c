/* A library that takes 30 MiB as it is loaded, through the C library's memset. */
#include <string.h>

#include "work.h"

static __attribute__((constructor)) void warm_cache(void)
{
	void *cache = malloc(30 << 20);

	memset(cache, 1, 30 << 20);
	__asm__ volatile("" : : "r"(cache) : "memory");
}
