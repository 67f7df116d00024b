#include "runtimes/ruby/runs.h"

static const struct range *runner_of(const struct ruby_runners *runners,
				     const struct module *module, const struct code *code)
{
	if (code_is_within(code, module, runners->core))
		return &runners->core;
	for (size_t i = 0; i < runners->count; i++)
		if (code->module == module &&
		    code->address - runners->callers[i].start < runners->callers[i].size_bytes)
			return &runners->callers[i];
	return NULL;
}

static void learn_caller(struct ruby_runners *runners, const struct module *module,
			 const struct code *caller)
{
	if (caller->module != module || runners->count == MAX_RUNNERS ||
	    runner_of(runners, module, caller))
		return;

	struct function_info function = binary_function_at(module->binary, caller->address);

	runners->callers[runners->count++] = (struct range){ function.start, function.size_bytes };
}

void ruby_find_runs(struct ruby_runners *runners, const struct module *module,
		    const struct call_chain *chain, struct script_stack *script)
{
	const struct range *callee = NULL;

	for (size_t i = 0; i < chain->count; i++) {
		const struct code *code = &chain->frames[i];

		if (code->module == module && i + 1 < chain->count &&
		    code->address - runners->core.start < runners->core.size_bytes)
			learn_caller(runners, module, code + 1);

		const struct range *runner = runner_of(runners, module, code);

		/* Outwards, one call is the core and then its callers, each once. */
		if (runner && (!callee || runner == &runners->core || runner == callee))
			vec_push(&script->runs, (uint32_t)i);
		callee = runner;
	}
}
