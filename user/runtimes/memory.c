#include "runtimes/memory.h"

#include "arch/arch.h"
#include "bpf/runtimes/text.h"

/* Of thread-local data: the binary's own, and that of those that were loaded before it. */
#define MAX_OWN_BYTES (16U << 20)
#define OTHERS_BYTES  8192

uint64_t memory_number(pid_t pid, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return process_read(pid, address, &number, size) ? number : 0;
}

bool memory_append(struct buffer *out, pid_t pid, uint64_t address, uint64_t size, size_t max_size)
{
	if (size > max_size ||
	    (size &&
	     !process_read(pid, address, vec_reserve(out, out->count + size) + out->count, size)))
		return false;
	out->count += size;
	return true;
}

uint32_t memory_hash_text(const void *bytes, size_t size)
{
	struct wire_text_tail tail = {};
	size_t kept = MIN(size, sizeof(tail));

	if (kept)
		memcpy(&tail, (const char *)bytes + size - kept, kept);
	return wire_hash_text(&tail, size);
}

int32_t memory_find_thread_local(pid_t pid, uint64_t thread_pointer, uint64_t own_bytes,
				 word_test *test, const void *context)
{
	const int32_t step = TLS_IS_ABOVE_POINTER ? (int32_t)WORD_BYTES : -(int32_t)WORD_BYTES;
	uint64_t words[PAGE_BYTES / WORD_BYTES], page = 1;
	uint64_t reach_bytes = MIN(own_bytes, MAX_OWN_BYTES) + OTHERS_BYTES;

	for (int32_t offset = step; (uint64_t)abs(offset) <= reach_bytes; offset += step) {
		uint64_t address = thread_pointer + (uint64_t)offset;

		if (page != address - address % PAGE_BYTES) {
			page = address - address % PAGE_BYTES;
			if (!process_read(pid, page, words, sizeof(words)))
				return 0;
		}

		uint64_t word = words[address % PAGE_BYTES / WORD_BYTES];

		if (word >= PAGE_BYTES && !(word % WORD_BYTES) && test(pid, word, context))
			return offset;
	}
	return 0;
}
