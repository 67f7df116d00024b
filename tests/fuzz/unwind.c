/*
 * Registers and stack bytes, against the C library's call-frame information. The input is words: a
 * header, the registers, and the two parts of the stack.
 */
#include "unwind/unwind.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "base/cursor.h"
#include "fuzz/fuzz.h"

/* The library, and after it generated code, which has no rules. */
#define CODE_START      UINT64_C(0x10000000)
#define CODE_BYTES      (2U << 20)
#define GENERATED_BYTES (64U << 10)
#define STACK_START     UINT64_C(0x70000000)
#define STACK_BYTES     1024

static struct rule_table *rules;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct error err;
	Dl_info library;

	(void)argc, (void)argv;
	if (!dladdr((void *)getppid, &library))
		abort();

	AUTO_CLOSE int fd = open(library.dli_fname, O_RDONLY | O_CLOEXEC);
	struct binary *binary = binary_open(fd, NULL, NULL, &err);

	assert(binary);
	rules = rule_table_new(binary);
	assert(rule_table_find(rules, (uintptr_t)getppid - (uintptr_t)library.dli_fbase));
	return 0;
}

static bool locate(void *context, uint64_t address, struct code *code)
{
	uint64_t offset = address - CODE_START;

	(void)context;
	*code = (struct code){ .rules = offset < CODE_BYTES ? rules : NULL, .address = offset };
	return offset < CODE_BYTES + GENERATED_BYTES;
}

/* A random word would point nowhere, so its top bits choose among code, stack and itself. */
static uint64_t next_word(struct cursor *in)
{
	uint64_t word = cursor_fixed(in, WORD_BYTES);

	switch (word >> 61) {
	case 0 ... 1:
		return STACK_START + word % STACK_BYTES / WORD_BYTES * WORD_BYTES;
	case 2 ... 5:
		return CODE_START + word % (CODE_BYTES + GENERATED_BYTES);
	default:
		return word >> 61 & 1 ? word : word << 3 >> 3;
	}
}

/* It has its own allocation, so that a read past either end is caught. */
static struct stack_part next_part(struct cursor *in, uint64_t address, size_t size)
{
	uint8_t *bytes = alloc_zeroed(size, 1);

	for (size_t at = 0; at < size; at += WORD_BYTES)
		memcpy(bytes + at, &(uint64_t){ next_word(in) }, MIN(WORD_BYTES, size - at));
	return (struct stack_part){ address, bytes, size };
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct call_chain chain;
	struct cursor in = cursor_over(bytes, size);
	uint64_t header = cursor_fixed(&in, WORD_BYTES), addresses[STACK_PARTS];
	struct stack_copy stack = { .capped = header & 1, .has_holes = header & 2 };
	struct registers regs = { .known = ALL_REGS };

	stack.base = next_word(&in);
	for (size_t i = 0; i < STACK_PARTS; i++)
		addresses[i] = next_word(&in);
	for (size_t i = 0; i < REG_COUNT; i++)
		regs.values[i] = next_word(&in);
	stack.parts[0] = next_part(&in, addresses[0], (header >> 8) % (cursor_left(&in) + 1));
	stack.parts[1] = next_part(&in, addresses[1], cursor_left(&in));
	unwind(&regs, &stack, &(struct code_map){ .locate = locate }, &chain);
	assert(chain.count <= UNWIND_MAX_CALLS);
	assert(chain.count || chain.end == UNWIND_NO_MAPPING || chain.end == UNWIND_UNREADABLE);
	for (size_t i = 0; i < STACK_PARTS; i++)
		free((void *)stack.parts[i].bytes);
	return 0;
}
