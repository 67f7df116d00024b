/* Interpreters whose own frames ebprof cannot read. Their users must not be left to wonder. */
#include "runtimes/runtime.h"
#include "base/text.h"

/*
 * Many programs link an interpreter and never run it, so each is known by functions that are on the
 * stack while it runs. They are exported, and so survive stripping.
 */
static const struct {
	const char *language, *functions;
} interpreters[] = {
	{ "Perl", "Perl_runops_standard,Perl_runops_debug,perl_run" },
	{ "Lua", "lua_pcall,lua_pcallk,lua_call,lua_callk,lua_cpcall,lua_resume" },
	{ "Tcl", "TclNRRunCallbacks" },
	{ "R", "Rf_eval" },
	{ "Python", "_PyEval_EvalFrameDefault,PyEval_EvalFrameEx,pypy_main_startup" },
};

struct unsupported {
	struct emitter *emitter;
	bool has_warned[ARRAY_SIZE(interpreters)];
};

static void *open_state(const struct runtime_context *context)
{
	return alloc_copy(&(struct unsupported){ .emitter = context->emitter },
			  sizeof(struct unsupported));
}

static void on_function(void *context, const struct module *module, const char *symbol)
{
	struct unsupported *state = context;

	for (size_t i = 0; *symbol && i < ARRAY_SIZE(interpreters); i++) {
		const char *language = interpreters[i].language;

		if (state->has_warned[i] || !text_list_has(interpreters[i].functions, symbol) ||
		    binary_extension(module->binary, language))
			continue;
		state->has_warned[i] = true;
		emit_warning(
			state->emitter,
			"the target runs %s code in an interpreter whose frames ebprof cannot read, so the stacks show the interpreter's functions and not the program's",
			language);
	}
}

const struct runtime unsupported_runtime = { .open = open_state,
					     .close = free,
					     .on_function = on_function };
