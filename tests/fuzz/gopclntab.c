/* Go's table of functions. */
#include "runtimes/go/gopclntab.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct gopclntab table;
	uint64_t end = 0;

	gopclntab_load(&table, bytes, size, 0x400000);
	vec_each (function, &table.functions) {
		assert(function->start >= end && strlen(function->name) < size);
		end = function->start + function->size_bytes;
		assert(end >= function->start);
		if (!function->size_bytes)
			continue;
		assert(gopclntab_find(&table, function->start) == function);
		gopclntab_frame_bytes(&table, function, function->start);
		gopclntab_frame_bytes(&table, function, end - 1);
		assert(strlen(gopclntab_file(&table, function)) < size);
	}
	assert(!gopclntab_find(&table, end));
	vec_free(&table.functions);
	return 0;
}
