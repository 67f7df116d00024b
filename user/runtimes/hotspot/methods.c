#include "runtimes/hotspot/methods.h"

#include <ctype.h>

#include "arch/arch.h"
#include "base/text.h"

/* Past this many, methods are forgotten and read anew, so that memory stays bounded. */
#define MAX_METHODS          65536
#define MAX_LINE_TABLE_BYTES 16384U
#define HAS_LINES            1 /* among a ConstMethod's flags */
/* In a table of lines, each byte is a small step in the bytecodes and in the source, but this. */
#define LONG_STEP 0xff
#define LINE_BITS 3

static uint32_t signed_step(const struct vm *vm, struct cursor *table)
{
	return (uint32_t)zigzag_decode(vm_unsigned5(vm, table));
}

/* The table follows the bytecodes. */
static void read_lines(const struct vm *vm, struct method *method, uint64_t const_method)
{
	uint64_t start = method->bytecodes + method->bytecode_count,
		 end = const_method + vm_get(vm, const_method, VM_CONST_WORDS) * WORD_BYTES;
	uint8_t bytes[MAX_LINE_TABLE_BYTES];
	struct cursor table = cursor_over(bytes, MIN(end - start, sizeof(bytes)));
	struct line_start at = {};

	if (!(vm_get(vm, const_method, VM_CONST_FLAGS) & HAS_LINES) ||
	    !vm_read(vm, start, bytes, cursor_left(&table)))
		return;
	for (uint32_t step; (step = (uint32_t)cursor_fixed(&table, 1));) {
		at.bci += step == LONG_STEP ? signed_step(vm, &table) : step >> LINE_BITS;
		at.line += step == LONG_STEP ? signed_step(vm, &table) : step % (1 << LINE_BITS);
		vec_push(&method->lines, at);
	}
	if (table.failed)
		vec_free(&method->lines);
}

/* A generated class has an address or a serial number in its name, which differs in each run. */
static void drop_serial(char *class)
{
	char *address = strstr(class, "+0x") ?: strstr(class, "/0x"), *lambda;

	if (address)
		*address = 0;
	lambda = strstr(class, "$$Lambda$");
	if (lambda && isdigit((unsigned char)lambda[strlen("$$Lambda$")]))
		lambda[strlen("$$Lambda")] = 0;
}

static bool read_method(const struct vm *vm, uint64_t address, struct method *method)
{
	uint64_t const_method = vm_get(vm, address, VM_METHOD_CONST),
		 pool = vm_get(vm, const_method, VM_CONST_POOL),
		 holder = vm_get(vm, pool, VM_POOL_CLASS);
	struct vm_text class = vm_symbol(vm, vm_get(vm, holder, VM_CLASS_NAME)),
		       name = vm_constant(vm, pool, vm_get(vm, const_method, VM_CONST_NAME)),
		       source = vm_constant(vm, pool,
					    vm_get(vm, pool, VM_POOL_SOURCE)
						    ?: vm_get(vm, holder, VM_CLASS_SOURCE));

	if (!*class.text || !*name.text)
		return false;
	drop_serial(class.text);

	int package_length = (int)(path_name(class.text) - class.text);

	*method = (struct method){
		const_method + vm_offset(vm, VM_CONST_BYTES),
		vm_get(vm, const_method, VM_CONST_CODE_SIZE),
		alloc_printf("%s.%s", class.text, name.text),
		.file = *source.text
				? alloc_printf("%.*s%s", package_length, class.text, source.text)
				: alloc_printf("%s.class", class.text),
	};
	for (char *slash = method->name; (slash = strchr(slash, '/'));)
		*slash = '.';
	read_lines(vm, method, const_method);
	return true;
}

static void release(struct method *method)
{
	free(method->name);
	free(method->file);
	vec_free(&method->lines);
}

static enum reading replace(struct method *known, struct method *fresh)
{
	enum reading reading = !known->name ? READ_FIRST
			       : known->bytecodes == fresh->bytecodes &&
					       known->bytecode_count == fresh->bytecode_count &&
					       text_equal(known->name, fresh->name)
				       ? READ_SAME
				       : READ_OTHER;

	if (reading == READ_SAME) {
		release(fresh);
	} else {
		release(known);
		*known = *fresh;
	}
	return reading;
}

struct method *methods_find(struct methods *methods, uint64_t address, uint64_t time_ns)
{
	uint32_t number = map_get(&methods->by_address, address);
	struct method *method = number ? &methods->all.items[number - 1] : NULL, fresh;

	if (!method || !reuse_is_current(methods->reuse, REUSABLE_METHODS, method->tenancy)) {
		if (!read_method(methods->reuse->vm, address, &fresh))
			return NULL;
		if (!method && methods->all.count == MAX_METHODS)
			methods_release(methods);
		if (!method) {
			vec_push(&methods->all, {});
			map_set(&methods->by_address, address, (uint32_t)methods->all.count);
			method = vec_last(&methods->all);
		}
		reuse_note(methods->reuse, REUSABLE_METHODS, &method->tenancy,
			   replace(method, &fresh), time_ns);
	}
	return time_ns >= method->tenancy.since_ns ? method : NULL;
}

/* The table need not be in order. */
static unsigned line_at(const struct method *method, uint64_t bci)
{
	const struct line_start *best = NULL;

	vec_each (start, &method->lines)
		if (start->bci <= bci && (!best || start->bci > best->bci))
			best = start;
	return best ? best->line : 0;
}

uint32_t methods_frame(const struct methods *methods, struct method *method, uint64_t bci,
		       bool is_inlined)
{
	const struct runtime_context *context = methods->context;

	if (!method)
		return methods_stub_frame(methods, "[unknown Java method]");
	if (!method->function)
		method->function = frames_function(
			context->frames,
			modules_named(context->modules, MODULE_INTERPRETED, method->file),
			method->name, line_at(method, 0));
	return (is_inlined ? frames_inlined : frames_at_line)(context->frames, method->function,
							      method->file, line_at(method, bci));
}

uint32_t methods_stub_frame(const struct methods *methods, const char *name)
{
	const struct runtime_context *context = methods->context;
	struct module *module = modules_named(context->modules, MODULE_GENERATED, "[jvm]");

	return frames_at_offset(context->frames, frames_function(context->frames, module, name, 0),
				0);
}

void methods_release(struct methods *methods)
{
	vec_each (method, &methods->all)
		release(method);
	vec_free(&methods->all);
	map_free(&methods->by_address);
}
