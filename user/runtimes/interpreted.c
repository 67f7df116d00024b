#include "runtimes/interpreted.h"

#include "base/text.h"
#include "runtimes/script.h"

void interpreted_add(struct interpreted_stack *stack, uint32_t id, size_t host)
{
	size_t at = stack->count;

	if (at + stack->chain->count >= UNWIND_MAX_CALLS) {
		stack->is_cut = true;
		return;
	}
	for (; at && stack->frames[at - 1].host > host; at--)
		stack->frames[at] = stack->frames[at - 1];
	stack->frames[at] = (struct interpreted_frame){ id, (uint32_t)host };
	stack->count++;
}

bool chain_has_module(const struct call_chain *chain, const struct module *module)
{
	for (size_t i = 0; i < chain->count; i++)
		if (chain->frames[i].module == module)
			return true;
	return false;
}

size_t chain_frame_holding(const struct call_chain *chain, uint64_t address)
{
	/* A frame that has just been popped. */
	if (chain->count && chain->frames[0].stack_pointer - address - 1 < PAGE_BYTES)
		return 0;
	for (size_t i = 0; i + 1 < chain->count; i++) {
		uint64_t sp = chain->frames[i].stack_pointer,
			 size_bytes = chain->frames[i + 1].stack_pointer - sp;

		/* A larger step is one to another stack. */
		if (address - sp < size_bytes && size_bytes <= WIRE_MAX_STACK_BYTES)
			return i;
	}
	return chain->count;
}

const struct rule *function_body_rule(const struct module *module, struct range function)
{
	return rule_table_find(module->rules, function.start + function.size_bytes / 2);
}

/*
 * A compiler moves a function's unlikely code elsewhere, and stripping takes its name. But it
 * begins with the whole frame made, as no function does, and the frame is that of the function's
 * body.
 */
bool code_is_within(const struct code *code, const struct module *module, struct range function)
{
	if (code->module != module || !code->rules || !function.size_bytes)
		return false;
	if (code->address - function.start < function.size_bytes)
		return true;

	struct function_info piece = binary_function_at(module->binary, code->address);

	if (*piece.name) {
		const char *name = binary_function_at(module->binary, function.start).name;

		return *name && text_starts(piece.name, name) && piece.name[strlen(name)] == '.';
	}

	const struct rule *body = function_body_rule(module, function);

	return body && body->count > 1 && body->cfa.source == REG_STACK_POINTER &&
	       body == rule_table_find(code->rules, piece.start);
}

void script_stack_find_runs(struct script_stack *script, const struct call_chain *chain,
			    const struct module *module, struct range interpreter)
{
	for (uint32_t i = 0; i < chain->count; i++)
		if (code_is_within(&chain->frames[i], module, interpreter))
			vec_push(&script->runs, i);
}

/* The outermost frame inside `host`, and not inside `end`, of the function that begins there. */
static size_t find_c_function(const struct call_chain *chain, const struct space *space,
			      uint64_t address, size_t host, size_t end)
{
	const struct mapping *mapping = space_find(space, address, UINT64_MAX);
	uint64_t bias;

	if (!mapping || !mapping->module || !mapping_bias(mapping, &bias))
		return host;
	for (size_t i = host; i-- > end;)
		if (chain->frames[i].module == mapping->module &&
		    binary_function_at(mapping->module->binary, chain->frames[i].address).start ==
			    address - bias)
			return i + 1;
	return host;
}

/*
 * The two lists may differ at the inner end, since a frame is pushed just before its run begins, or
 * just after. So they are matched from the outer end, unless one of them lacks that.
 */
void interpreted_place(struct interpreted_stack *stack, const struct script_stack *script,
		       const struct space *space)
{
	const struct call_chain *chain = stack->chain;
	size_t count = script->frames.count, runs = script->runs.count, entries = 0;
	size_t host = chain->count;
	AUTO_FREE size_t *hosts = alloc_zeroed(count + 1, sizeof(*hosts));
	bool follows_script = false;

	vec_each (frame, &script->frames)
		entries += frame->is_entry;

	size_t outside =
		chain->end == UNWIND_ROOT || stack->is_fiber ? 0 : entries - MIN(entries, runs);

	if (script->is_cut && runs > entries) {
		runs = entries;
		host = script->runs.items[runs];
	}
	for (size_t i = count; i--;) {
		const struct script_frame *frame = &script->frames.items[i];

		if (frame->is_entry && outside)
			outside--;
		else if (frame->is_entry)
			host = runs ? script->runs.items[--runs] : 0;
		else if (frame->c_function && !outside && (!follows_script || host == chain->count))
			host = find_c_function(chain, space, frame->c_function, host,
					       runs ? script->runs.items[runs - 1] : 0);
		follows_script = !frame->c_function;
		hosts[i] = host;
	}
	for (size_t i = 0; i < count; i++)
		interpreted_add(stack, script->frames.items[i].id, hosts[i]);
	stack->is_cut |= script->is_cut;
}

void interpreted_mark_gap(struct interpreted_stack *stack, const struct instance *instance,
			  struct range interpreter)
{
	for (size_t i = 0; i < stack->chain->count; i++) {
		if (!code_is_within(&stack->chain->frames[i], instance->module, interpreter))
			continue;

		AUTO_FREE char *label =
			alloc_printf("[unread %s frames]", instance->extension->language);

		interpreted_add(stack, runtime_label(instance->context, label), i);
		return;
	}
}

void script_stack_release(struct script_stack *script)
{
	vec_free(&script->frames);
	vec_free(&script->runs);
}
