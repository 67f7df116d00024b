#include "stacks/kernel_frames.h"

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "base/text.h"
#include "emit/emitter.h"

#define MAX_LATE_SYMBOLS 4096

enum role {
	ROLE_PLAIN,
	ROLE_HOOK,  /* calls a tracepoint's BPF programs */
	ROLE_OWN,   /* one of ebprof's */
	ROLE_PROBE, /* handles a uprobe's trap */
	ROLE_ENTRY, /* where a stack can begin */
	ROLE_SCHEDULER,
	ROLE_LIMIT,
};

struct text_range {
	uint64_t start, end;
};

struct kernel_frames {
	struct frames *frames;
	struct modules *modules;
	struct emitter *emitter;
	struct kernel_code code;
	struct text_range entry_text, scheduler_text;
	struct symtab late;
	struct map known[2]; /* an interrupted or a return address to a frame's ID and its role */
};

struct kernel_frames *kernel_frames_new(struct emitter *emitter, struct frames *frames,
					struct modules *modules, struct kernel_code code)
{
	const struct kernel_frames kernel = {
		frames,
		modules,
		emitter,
		code,
		.entry_text = { symtab_address_of(code.symbols, "__entry_text_start"),
				symtab_address_of(code.symbols, "__entry_text_end") },
		.scheduler_text = { symtab_address_of(code.symbols, "__sched_text_start"),
				    symtab_address_of(code.symbols, "__sched_text_end") },
	};

	return alloc_copy(&kernel, sizeof(kernel));
}

void kernel_frames_forget(struct kernel_frames *kernel, struct modules *modules)
{
	kernel->modules = modules;
	map_free(&kernel->known[0]);
	map_free(&kernel->known[1]);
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

static bool is_within(struct text_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

static enum role role_of(const struct kernel_frames *kernel, const char *name, uint64_t address)
{
	if (text_starts(name, "bpf_trace_run") || text_starts(name, "__bpf_trace_") ||
	    text_starts(name, "__traceiter_"))
		return ROLE_HOOK;
	if (arch_is_probe_trap(name) || text_starts(name, "uprobe_"))
		return ROLE_PROBE;
	if (is_within(kernel->entry_text, address) || arch_is_kernel_entry(name))
		return ROLE_ENTRY;
	return is_within(kernel->scheduler_text, address) ? ROLE_SCHEDULER : ROLE_PLAIN;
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
	       role_of(kernel, name, address);
}

/* The frame's ID times ROLE_LIMIT, plus its role. */
static uint32_t frame_at(struct kernel_frames *kernel, const void *addresses, size_t index,
			 enum wire_type type)
{
	bool is_return = index || type != WIRE_SAMPLE;
	struct map *known = &kernel->known[is_return];
	uint64_t address;

	memcpy(&address, (const char *)addresses + index * sizeof(address), sizeof(address));
	if (!map_get(known, address))
		map_set(known, address, learn_address(kernel, address, is_return));
	return map_get(known, address);
}

/* The kernel keeps only so many frames, and cannot unwind all of its own code. */
static uint32_t gap_frame(struct kernel_frames *kernel)
{
	struct module *module = modules_named(kernel->modules, MODULE_KERNEL, "[kernel]");

	return frames_at_offset(kernel->frames,
				frames_function(kernel->frames, module, "[truncated]", 0), 0);
}

size_t kernel_frames_of(struct kernel_frames *kernel, const void *addresses, size_t count,
			enum wire_type type, uint64_t *ids, bool *is_in_probe)
{
	size_t kept = 0, first_hook = 0;
	uint64_t first = 0;

	/* The stack of a precise event is perf's own, which begins by saying whose frames follow.
	 */
	if (count)
		memcpy(&first, addresses, sizeof(first));
	if (first >= PERF_CONTEXT_MAX) {
		addresses = (const char *)addresses + sizeof(first);
		count--;
	}
	if (is_hidden(kernel) && count) {
		if (!kernel->known[0].count && !kernel->known[1].count)
			emit_warning(
				kernel->emitter,
				"the kernel hides its addresses, so all its code is one frame, [kernel]; they need root or CAP_SYSLOG, and 'sysctl kernel.kptr_restrict=1'");
		count = 1;
	}
	for (size_t index = count; index--;) {
		uint32_t frame = frame_at(kernel, addresses, index, type);
		enum role role = frame % ROLE_LIMIT;

		if (index == count - 1 && kernel->entry_text.start && role != ROLE_ENTRY &&
		    role != ROLE_PROBE) {
			ids[kept++] = gap_frame(kernel);
			first_hook = kept;
		}
		*is_in_probe |= role == ROLE_PROBE;
		if (role == ROLE_OWN || (role == ROLE_HOOK && type != WIRE_SAMPLE))
			return first_hook;
		/*
		 * The kernel leaves these out of a sleeper's stack. One that was taken as the wait
		 * began must read the same.
		 */
		if (role == ROLE_SCHEDULER && type == WIRE_WAIT_STACK)
			continue;
		ids[kept++] = frame / ROLE_LIMIT;
		if (role != ROLE_HOOK)
			first_hook = kept;
	}
	return kept;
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
