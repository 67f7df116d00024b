/* Reading a target's memory, which may have changed or gone. What cannot be read is 0. */
#pragma once

#include "base/buffer.h"
#include "host/process.h"

/* A number of 1 to 8 bytes. */
uint64_t memory_number(pid_t pid, uint64_t address, size_t size);

static inline uint64_t memory_word(pid_t pid, uint64_t address)
{
	return memory_number(pid, address, sizeof(uint64_t));
}

/* Appends the bytes, unless there are more than `max_size` or they cannot be read. */
bool memory_append(struct buffer *out, pid_t pid, uint64_t address, uint64_t size, size_t max_size);

/* What BPF's hash_user_text gives for these bytes. */
uint32_t memory_hash_text(const void *bytes, size_t size);

typedef bool word_test(pid_t pid, uint64_t word, const void *context);

/*
 * Finds a thread-local variable by its value: the nearest to the thread pointer that passes the
 * test. Its offset from there is the same in every thread, unless its library was loaded late.
 * Returns that offset, or 0. `own_bytes` is how much thread-local data the variable's binary has.
 */
int32_t memory_find_thread_local(pid_t pid, uint64_t thread_pointer, uint64_t own_bytes,
				 word_test *test, const void *context);
