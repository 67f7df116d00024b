#include "unwind/rules.h"

#include <dwarf.h>

#include "base/intern.h"

#define NO_RULE UINT32_MAX

struct rule_table {
	struct binary *binary;
	struct map by_address; /* to an ID in rules, or NO_RULE */
	struct intern rules;   /* a few hundred serve a whole library */
};

struct rule_table *rule_table_new(struct binary *binary)
{
	struct rule_table *table = alloc_zeroed(1, sizeof(*table));

	table->binary = binary;
	return table;
}

/*
 * libdw hands every rule over as an expression. The usual ones are built in the caller's scratch
 * space and become plain sums here; the rest live as long as the binary.
 */
static void set_recipe(struct recipe *recipe, const Dwarf_Op *ops, size_t count)
{
	bool adds = count == 2 && ops[1].atom == DW_OP_plus_uconst;

	if (ops[0].atom == DW_OP_call_frame_cfa && (count == 1 || adds)) {
		recipe->kind = FROM_CFA;
		recipe->offset = adds ? ops[1].number : 0;
	} else if (count == 1 && (ops[0].atom == DW_OP_bregx || ops[0].atom == DW_OP_regx)) {
		recipe->kind = FROM_REGISTER;
		recipe->source = (uint8_t)MIN(ops[0].number, REG_COUNT);
		recipe->offset = ops[0].atom == DW_OP_bregx ? ops[0].number2 : 0;
		recipe->in_memory &= ops[0].atom == DW_OP_bregx;
	} else {
		recipe->kind = FROM_EXPRESSION;
		recipe->expression = (struct expression){ ops, count };
	}
}

/* glibc's lazy binder for arm64 leaves out of its frame the two words that the PLT has pushed for
 * it. */
static bool mend_frame_size(struct rule *rule)
{
	for (uint32_t i = 0; i < rule->count && rule->count < REG_COUNT; i++) {
		const struct recipe *recipe = &rule->registers[i];

		if (recipe->target != REG_LINK || recipe->kind != FROM_CFA ||
		    recipe->offset != WORD_BYTES)
			continue;
		rule->registers[rule->count].target = REG_STACK_POINTER;
		rule->registers[rule->count++].offset = LINK_BYTES;
		return true;
	}
	return false;
}

static bool compile(Dwarf_Frame *frame, struct rule *rule)
{
	const uint64_t handler_arguments = REG_BIT(REG_EXCEPTION) | REG_BIT(REG_SELECTOR);
	int column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
	Dwarf_Op scratch[3], *ops;
	uint64_t saved = 0;
	size_t count;

	if (column < 0 || column >= REG_COUNT || dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;
	rule->return_column = (uint8_t)column;
	set_recipe(&rule->cfa, ops, count);
	for (int reg = 0; reg < REG_COUNT; reg++) {
		if (dwarf_frame_register(frame, reg, scratch, &ops, &count))
			return false;
		if (!count) {
			rule->is_root |=
				reg == column && column == REG_LINK && ops; /* "undefined" */
			continue;
		}

		struct recipe *recipe = &rule->registers[rule->count++];
		bool is_value = count > 1 && ops[count - 1].atom == DW_OP_stack_value;

		recipe->target = (uint8_t)reg;
		recipe->in_memory = !is_value;
		set_recipe(recipe, ops, count - is_value);
		if (recipe->expression.ops == scratch)
			return false;
		saved |= REG_BIT(reg);
	}
	rule->is_mended = HAS_LINK_REGISTER && mend_frame_size(rule);
	rule->raises = !rule->is_signal_frame && (saved & handler_arguments) == handler_arguments;
	return true;
}

static void add_saved(struct rule *rule, uint8_t reg, uint64_t below_cfa)
{
	struct recipe *recipe = &rule->registers[rule->count++];

	recipe->target = reg;
	recipe->in_memory = true;
	recipe->offset = -below_cfa;
}

/* The handler pushed the link register, and put the interrupted address in its place. */
static void undo_injection(struct rule *rule, uint64_t size_bytes)
{
	rule->cfa.offset += LINK_BYTES;
	rule->return_column = REG_PC;
	add_saved(rule, REG_PC, size_bytes + LINK_BYTES);
	if (!size_bytes)
		rule->registers[0] = (struct recipe){ FROM_REGISTER, REG_PC, .source = REG_LINK };
	add_saved(rule, REG_LINK, LINK_BYTES);
	add_saved(rule, REG_FRAME_POINTER, LINK_BYTES + WORD_BYTES);
}

static bool compile_fixed(const struct binary *binary, uint64_t address, struct rule *rule)
{
	struct fixed_frame frame;

	if (!binary_fixed_frame_at(binary, address, &frame))
		return false;
	rule->is_root = frame.is_root;
	rule->is_signal_frame = frame.is_injected;
	rule->cfa.kind = FROM_REGISTER;
	rule->cfa.source = REG_STACK_POINTER;
	rule->cfa.offset = frame.size_bytes + (HAS_LINK_REGISTER ? 0 : WORD_BYTES);
	rule->return_column = REG_LINK;
	if (HAS_LINK_REGISTER && frame.is_injected) {
		undo_injection(rule, frame.size_bytes);
		return true;
	}

	uint64_t return_below_cfa = HAS_LINK_REGISTER ? frame.size_bytes : WORD_BYTES;

	if (return_below_cfa)
		add_saved(rule, REG_LINK, return_below_cfa);
	if (frame.size_bytes)
		add_saved(rule, REG_FRAME_POINTER, return_below_cfa + WORD_BYTES);
	return true;
}

const struct rule *rule_of_signal_frame(const struct registers *regs,
					const struct stack_copy *stack)
{
	static _Thread_local struct rule rule = { .is_signal_frame = true,
						  .return_column = REG_PC,
						  .cfa = { FROM_REGISTER,
							   .source = REG_STACK_POINTER } };
	uint64_t mark;

	if (!SIGNAL_MARK ||
	    !stack_read(stack, regs->values[REG_STACK_POINTER] + SIGNAL_MARK_AT, &mark) ||
	    mark != SIGNAL_MARK)
		return NULL;
	while (rule.count < REG_COUNT)
		add_saved(&rule, (uint8_t)rule.count,
			  -(SIGNAL_REGISTERS_AT + rule.count * WORD_BYTES));
	return &rule;
}

void rule_fit_stack_pointer(const struct rule *rule, struct registers *regs)
{
	if (rule->cfa.kind != FROM_REGISTER || rule->cfa.source != REG_STACK_POINTER)
		return;
	for (const struct recipe *recipe = rule->registers; recipe < rule->registers + rule->count;
	     recipe++) {
		uint64_t sp = regs->values[REG_FRAME_POINTER] - recipe->offset - rule->cfa.offset;

		if (recipe->target == REG_FRAME_POINTER && recipe->kind == FROM_CFA &&
		    recipe->in_memory &&
		    sp - regs->values[REG_STACK_POINTER] < WIRE_MAX_STACK_BYTES)
			register_set(regs, REG_STACK_POINTER, sp);
	}
}

static uint32_t learn(struct rule_table *table, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = binary_frame_at(table->binary, address);
	struct rule rule;

	memset(&rule, 0, sizeof(rule)); /* padding too: rules are compared as bytes */
	if (frame ? !compile(frame, &rule) : !compile_fixed(table->binary, address, &rule))
		return NO_RULE;
	/* At its first instruction that binder does not yet say where the PLT has saved anything.
	 */
	if (HAS_LINK_REGISTER && frame && !rule.cfa.offset && !rule.is_mended) {
		AUTO_FREE Dwarf_Frame *next_frame =
			binary_frame_at(table->binary, address + sizeof(uint32_t));
		struct rule next;

		memset(&next, 0, sizeof(next));
		if (next_frame && compile(next_frame, &next) && next.is_mended)
			memcpy(&rule, &next, sizeof(rule));
	}
	return intern_add(&table->rules, &rule,
			  offsetof(struct rule, registers) + rule.count * sizeof(struct recipe),
			  NULL);
}

const struct rule *rule_table_find(struct rule_table *table, uint64_t address)
{
	uint32_t id = map_get(&table->by_address, address);

	if (!id) {
		id = learn(table, address);
		map_set(&table->by_address, address, id);
	}
	return id == NO_RULE ? NULL : intern_get(&table->rules, id);
}

void rule_table_free(struct rule_table *table)
{
	if (!table)
		return;
	map_free(&table->by_address);
	intern_free(&table->rules);
	free(table);
}

static bool follow(const struct recipe *recipe, const struct registers *regs,
		   const struct stack_copy *stack, uint64_t cfa, uint64_t *value)
{
	*value = cfa;
	if (recipe->kind == FROM_REGISTER && !register_get(regs, recipe->source, value))
		return false;
	if (recipe->kind == FROM_EXPRESSION &&
	    !expression_evaluate(recipe->expression, regs, stack, cfa, value))
		return false;
	*value += recipe->offset;
	return !recipe->in_memory || stack_read(stack, *value, value);
}

/* An epilogue's rules still point at the slots that it has popped, which not every copy holds. */
static bool is_restored(const struct recipe *recipe, uint64_t slot, const struct registers *regs)
{
	uint64_t sp = regs->values[REG_STACK_POINTER];

	return recipe->in_memory && slot < sp && sp - slot <= RED_ZONE_BYTES;
}

bool rule_apply(const struct rule *rule, struct registers *regs, const struct stack_copy *stack)
{
	const struct registers callee = *regs;
	uint64_t cfa, value;

	if (!follow(&rule->cfa, &callee, stack, 0, &cfa))
		return false;
	regs->known &= ~REG_BIT(REG_PC);
	register_set(regs, REG_STACK_POINTER, cfa);
	for (uint32_t i = 0; i < rule->count; i++) {
		const struct recipe *recipe = &rule->registers[i];

		if (follow(recipe, &callee, stack, cfa, &value))
			register_set(regs, recipe->target, value);
		else if (!is_restored(recipe, value, &callee))
			regs->known &= ~REG_BIT(recipe->target);
	}
	if (!register_get(regs, rule->return_column, &value))
		return false;
	if (rule->return_column != REG_PC)
		register_return(regs, value);
	return true;
}
