/*
 * PCRE2 compiles regular expressions to code that has neither rules nor frame pointers. PHP has it
 * do so by default.
 */
#include "base/text.h"
#include "runtimes/interpreted.h"
#include "runtimes/script.h"
#include "symbols/lookup.h"
#include "unwind/step.h"

#define NAME "PCRE2"
/* It backtracks on another stack, so its own frame holds only what the pattern's groups need. */
#define MAX_FRAME_WORDS 512
/* Unless it is given one, that other stack is a local variable of the function that calls the code.
 */
#define LENT_STACK_BYTES 32768

extern const struct runtime pcre_runtime;

struct pcre_library {
	struct extension extension;
	struct range match;
};

static struct extension *detect(Elf *elf)
{
	struct range found[RUNTIME_NAMES] = {};

	elf_find_symbols(elf, pcre_runtime.symbols, found, RUNTIME_NAMES);

	const struct pcre_library library = { { NAME, .free = extension_free },
					      found[0].start ? found[0] : found[1] };

	return alloc_copy(&library, sizeof(library));
}

static bool calls_pattern(const struct code *call, const void *context)
{
	const struct module *module = call->module;
	const struct pcre_library *library = (const void *)binary_extension(module->binary, NAME);
	const struct rule *rule = library ? rule_table_find(call->rules, call->address) : NULL;

	(void)context;
	return rule && (code_is_within(call, module, library->match) ||
			rule->cfa.offset - LENT_STACK_BYTES < PAGE_BYTES);
}

static bool maps_pcre(const struct space *space)
{
	vec_each (mapping, &space->mappings)
		if (mapping->module && mapping->module->binary
			    ? !!binary_extension(mapping->module->binary, NAME)
			    : text_starts(path_name(mapping->code.path), "libpcre2-8."))
			return true;
	return false;
}

static enum unwind_step leave_pattern(void *state, const struct taken_stack *stack,
				      struct generated_frame *frame)
{
	/* The code calls nothing, unless a pattern has callouts. */
	if (frame->code.rules || !frame->interrupted || !maps_pcre(stack->space) ||
	    !frame_leave_by_search(frame, MAX_FRAME_WORDS, calls_pattern, NULL))
		return STEP_FOREIGN;
	frame->frames[frame->count++] = runtime_label(state, "[regex]");
	return STEP_TAKEN;
}

const struct runtime pcre_runtime = {
	.symbols = { "pcre2_jit_match_8", "php_pcre2_jit_match" }, /* PHP has a copy */
	.detect = detect,
	.unwind_step = leave_pattern,
};
