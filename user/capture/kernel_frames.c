#include "capture/kernel_frames.h"

#include "base/text.h"
#include "capture/notes.h"

#define MAX_LATE_SYMBOLS 4096

enum role {
	ROLE_PLAIN,
	ROLE_HOOK,  /* calls a tracepoint's BPF programs */
	ROLE_OWN,   /* one of ebprof's */
	ROLE_PROBE, /* handles a uprobe's trap */
	ROLE_LIMIT,
};

struct kernel_frames {
	struct frames *frames;
	struct modules *modules;
	struct writer *writer;
	struct kernel_code code;
	struct symtab late;
	struct map known[2]; /* an interrupted or a return address to a frame's ID and its role */
};

struct kernel_frames *kernel_frames_new(struct writer *writer, struct frames *frames,
					struct modules *modules, struct kernel_code code)
{
	return alloc_copy(&(struct kernel_frames){ frames, modules, writer, .code = code },
			  sizeof(struct kernel_frames));
}

static bool is_hidden(const struct kernel_frames *kernel)
{
	return !kernel->code.symbols->symbols.count;
}

void kernel_frames_learn(struct kernel_frames *kernel, const struct mapped_code *code)
{
	size_t kept = 0;

	if (is_hidden(kernel))
		return;
	if (kernel->late.symbols.count == MAX_LATE_SYMBOLS)
		symtab_free(&kernel->late);
	vec_each (symbol, &kernel->late.symbols)
		if (symbol->start >= code->end || symbol->start + symbol->size_bytes <= code->start)
			kernel->late.symbols.items[kept++] = *symbol;
	kernel->late.symbols.count = kept;
	symtab_add(&kernel->late, code->path, 0, code->start, code->end - code->start,
		   BINDING_GLOBAL);
	symtab_seal(&kernel->late);
	map_free(&kernel->known[0]);
	map_free(&kernel->known[1]);
}

static enum role role_of(const char *name)
{
	if (text_starts(name, "bpf_trace_run") || text_starts(name, "__bpf_trace_") ||
	    text_starts(name, "__traceiter_"))
		return ROLE_HOOK;
	if (text_ends(name, "exc_int3") || text_ends(name, "exc_debug") ||
	    text_starts(name, "uprobe_"))
		return ROLE_PROBE;
	return ROLE_PLAIN;
}

static uint32_t learn_address(struct kernel_frames *kernel, uint64_t address, bool is_return)
{
	if (symtab_find(kernel->code.own, address))
		return ROLE_OWN;

	const struct symtab *table =
		symtab_find(&kernel->late, address) ? &kernel->late : kernel->code.symbols;
	const struct symbol *symbol = symtab_find(table, address);
	struct module *module = modules_named(kernel->modules, MODULE_KERNEL, "[kernel]");

	/*
	 * A return address stands for the call before it. An interrupted function's first byte does
	 * not.
	 */
	if (is_return && !(symbol && symbol->start == address))
		symbol = symtab_find(table, --address);
	if (!symbol)
		return frames_user(kernel->frames, module, 0) * ROLE_LIMIT;

	const char *name = symtab_text(table, symbol->name);

	return frames_at_offset(kernel->frames, frames_function(kernel->frames, module, name, 0),
				address - symbol->start) *
		       ROLE_LIMIT +
	       role_of(name);
}

size_t kernel_frames_of(struct kernel_frames *kernel, const void *addresses, size_t count,
			bool is_from_hook, uint64_t *ids, bool *is_in_probe)
{
	size_t first_hook = 0;

	if (is_hidden(kernel) && count) {
		if (!kernel->known[0].count)
			note(kernel->writer,
			     "the kernel hides its addresses, so all its code is one frame, [kernel]; they need root or CAP_SYSLOG, and 'sysctl kernel.kptr_restrict=1'");
		count = 1;
	}
	for (size_t kept = 0; kept < count; kept++) {
		size_t index = count - 1 - kept;
		uint64_t address;

		memcpy(&address, (const char *)addresses + index * sizeof(address),
		       sizeof(address));

		struct map *known = &kernel->known[index > 0];

		if (!map_get(known, address))
			map_set(known, address, learn_address(kernel, address, index > 0));

		uint32_t frame = map_get(known, address);

		*is_in_probe |= frame % ROLE_LIMIT == ROLE_PROBE;
		if (frame % ROLE_LIMIT == ROLE_OWN ||
		    (frame % ROLE_LIMIT == ROLE_HOOK && is_from_hook))
			return first_hook;
		ids[kept] = frame / ROLE_LIMIT;
		if (frame % ROLE_LIMIT != ROLE_HOOK)
			first_hook = kept + 1;
	}
	return count;
}

void kernel_frames_free(struct kernel_frames *kernel)
{
	if (!kernel)
		return;
	symtab_free(&kernel->late);
	map_free(&kernel->known[0]);
	map_free(&kernel->known[1]);
	free(kernel);
}
