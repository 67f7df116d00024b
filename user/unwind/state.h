/* The state of a thread at one moment: the unwinder's input. None of it is trusted. */
#pragma once

#include "arch/arch.h"
#include "base/util.h"

struct registers {
	uint64_t values[REG_COUNT];
	uint64_t known; /* a bit for each */
};

#define REG_BIT(number) (UINT64_C(1) << (number))
#define ALL_REGS        (REG_BIT(REG_COUNT) - 1)

/* A thread in a handler on a signal stack has two live stacks, as has one that a runtime moved. */
#define STACK_PARTS 2

struct stack_copy {
	struct stack_part {
		uint64_t address;
		const uint8_t *bytes;
		size_t size_bytes;
	} parts[STACK_PARTS];
	uint64_t base;  /* the stack pointer that the thread was born with, or 0 if unknown */
	bool capped;    /* the stack goes on past the copy */
	bool has_holes; /* pages that could not be read are zeros in the copy */
	struct wire_probed_return probed_returns[WIRE_MAX_PROBED_RETURNS];
};

static inline bool register_get(const struct registers *regs, uint64_t number, uint64_t *value)
{
	if (number >= REG_COUNT || !(regs->known >> number & 1))
		return false;
	*value = regs->values[number];
	return true;
}

static inline void register_set(struct registers *regs, unsigned number, uint64_t value)
{
	regs->values[number] = value;
	regs->known |= REG_BIT(number);
}

/* Goes on at a return address. What the link register held before the call is gone. */
static inline void register_return(struct registers *regs, uint64_t address)
{
	regs->known &= ~REG_BIT(REG_LINK);
	register_set(regs, REG_PC, arch_code_address(address));
}

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
	for (const struct stack_part *part = stack->parts; part < stack->parts + STACK_PARTS;
	     part++) {
		if (part->size_bytes >= WORD_BYTES &&
		    address - part->address <= part->size_bytes - WORD_BYTES) {
			memcpy(word, part->bytes + (address - part->address), WORD_BYTES);
			return true;
		}
	}
	return false;
}

/* 0 if the copy does not have it. */
static inline uint64_t stack_word(const struct stack_copy *stack, uint64_t address)
{
	uint64_t word = 0;

	stack_read(stack, address, &word);
	return word;
}
