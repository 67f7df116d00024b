#include "runtimes/script.h"

struct script_function script_function(const struct runtime_context *context, const char *name,
				       const char *file, unsigned first_line)
{
	const struct module *module = modules_named(context->modules, MODULE_INTERPRETED, file);

	return (struct script_function){ frames_function(context->frames, module, name, first_line),
					 first_line, module->path };
}

uint32_t script_frame(const struct runtime_context *context, struct script_function function,
		      unsigned line)
{
	line = line ?: function.first_line;
	return line ? frames_at_line(context->frames, function.id, function.file, line)
		    : frames_at_offset(context->frames, function.id, 0);
}

uint32_t runtime_label(const struct runtime_context *context, const char *label)
{
	return script_frame(context, script_function(context, label, label, 0), 0);
}
