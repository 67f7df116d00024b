#include "unwind/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 32

struct machine {
	uint64_t values[MAX_DEPTH];
	size_t depth;
	bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MAX_DEPTH)
		machine->failed = true;
	else
		machine->values[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
	machine->failed |= below_top >= machine->depth;
	return machine->failed ? 0 : machine->values[machine->depth - 1 - below_top];
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);

	machine->depth -= !machine->failed;
	return value;
}

static void combine(struct machine *machine, uint8_t atom)
{
	uint64_t b = pop(machine), a = pop(machine);

	/* clang-format off */
	switch (atom) {
	case DW_OP_plus:  push(machine, a + b); break;
	case DW_OP_minus: push(machine, a - b); break;
	case DW_OP_mul:   push(machine, a * b); break;
	case DW_OP_and:   push(machine, a & b); break;
	case DW_OP_or:    push(machine, a | b); break;
	case DW_OP_xor:   push(machine, a ^ b); break;
	case DW_OP_shl:   push(machine, b < 64 ? a << b : 0); break;
	case DW_OP_shr:   push(machine, b < 64 ? a >> b : 0); break;
	case DW_OP_eq:    push(machine, a == b); break;
	case DW_OP_ne:    push(machine, a != b); break;
	case DW_OP_lt:    push(machine, (int64_t)a < (int64_t)b); break;
	case DW_OP_le:    push(machine, (int64_t)a <= (int64_t)b); break;
	case DW_OP_gt:    push(machine, (int64_t)a > (int64_t)b); break;
	case DW_OP_ge:    push(machine, (int64_t)a >= (int64_t)b); break;
	case DW_OP_swap:  push(machine, b); push(machine, a); break;
	default:          machine->failed = true;
	}
	/* clang-format on */
}

static void push_register(struct machine *machine, const struct registers *regs, uint64_t number,
			  uint64_t offset)
{
	uint64_t value = 0;

	machine->failed |= !register_get(regs, number, &value);
	push(machine, value + offset);
}

static void execute(struct machine *machine, const Dwarf_Op *op, const struct registers *regs,
		    const struct stack_copy *stack, uint64_t cfa)
{
	uint64_t word = 0;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, regs, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(machine, regs, op->number, op->number2);
		break;
	case DW_OP_call_frame_cfa:
		push(machine, cfa);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + op->number);
		break;
	case DW_OP_neg:
		push(machine, -pop(machine));
		break;
	case DW_OP_not:
		push(machine, ~pop(machine));
		break;
	case DW_OP_deref:
		word = pop(machine);
		machine->failed |= !stack_read(stack, word, &word);
		push(machine, word);
		break;
	case DW_OP_dup:
	case DW_OP_over:
		push(machine, peek(machine, op->atom == DW_OP_over));
		break;
	case DW_OP_pick:
		push(machine, peek(machine, op->number));
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_nop:
		break;
	default:
		combine(machine, op->atom);
	}
}

bool expression_evaluate(struct expression expression, const struct registers *regs,
			 const struct stack_copy *stack, uint64_t cfa, uint64_t *result)
{
	struct machine machine = {};

	for (size_t i = 0; i < expression.count && !machine.failed; i++)
		execute(&machine, &expression.ops[i], regs, stack, cfa);
	*result = pop(&machine);
	return !machine.failed;
}
