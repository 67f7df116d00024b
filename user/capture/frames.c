#include "capture/frames.h"

#include "base/text.h"
#include "capture/notes.h"
#include "symbols/kallsyms.h"

#define MAX_HOOK_FRAMES 8

struct frames {
	struct writer *writer;
	struct modules *modules;
	struct symtab kernel_symbols;
	struct map kernel_returns; /* a return address to its frame's ID */
	uint32_t last_frame, last_function;
};

struct frames *frames_new(struct writer *writer, struct modules *modules)
{
	struct frames *frames = alloc_zeroed(1, sizeof(*frames));

	frames->writer = writer;
	frames->modules = modules;
	kallsyms_load(&frames->kernel_symbols, "/proc/kallsyms");
	if (!frames->kernel_symbols.symbols.count)
		note(writer,
		     "the kernel hides its addresses, so all its code is one frame, [kernel]; 'sysctl kernel.kptr_restrict=1' shows them to root");
	return frames;
}

static uint32_t define(struct frames *frames, struct module *module, uint64_t address,
		       const struct function_info *info, uint64_t stored_start)
{
	uint32_t function = map_get(&module->functions, info->start);
	uint32_t frame = ++frames->last_frame;

	if (!function) {
		function = ++frames->last_function;
		map_set(&module->functions, info->start, function);
		writer_put(frames->writer,
			   &(struct record){ RECORD_FUNCTION,
					     .function = { function, module->id, info->name,
							   info->file, stored_start,
							   info->size_bytes } });
	}
	map_set(&module->frames, address, frame);
	writer_put(frames->writer,
		   &(struct record){ RECORD_FRAME,
				     .frame = { frame, function, address - info->start } });
	return frame;
}

uint32_t frames_user(struct frames *frames, struct module *module, uint64_t address)
{
	struct function_info info = {};

	/* Without a binary an address says nothing, and generated code has no end of them. */
	if (!module->binary)
		address = 0;

	uint32_t frame = map_get(&module->frames, address);

	if (frame)
		return frame;
	if (module->binary)
		info = binary_function_at(module->binary, address);
	return define(frames, module, address, &info, info.start);
}

/* The kernel's addresses are secret and differ at each boot, so only names and offsets are kept. */
static uint32_t kernel_frame(struct frames *frames, uint64_t address)
{
	struct module *kernel = modules_kernel(frames->modules);
	uint32_t frame = map_get(&kernel->frames, address);
	const struct symbol *symbol = frame ? NULL : symtab_find(&frames->kernel_symbols, address);

	if (!symbol)
		return frame ?: frames_user(frames, kernel, 0);

	struct function_info info = { symtab_text(&frames->kernel_symbols, symbol->name), "",
				      symbol->start, symbol->size_bytes };

	return define(frames, kernel, address, &info, 0);
}

/* A return address stands for the call before it. An interrupted function's first byte does not. */
static uint32_t kernel_caller(struct frames *frames, uint64_t address)
{
	uint32_t frame = map_get(&frames->kernel_returns, address);

	if (!frame) {
		const struct symbol *symbol = symtab_find(&frames->kernel_symbols, address);

		frame = kernel_frame(frames, address - !(symbol && symbol->start == address));
		map_set(&frames->kernel_returns, address, frame);
	}
	return frame;
}

static uint64_t address_at(const void *addresses, size_t index)
{
	uint64_t address;

	memcpy(&address, (const char *)addresses + index * sizeof(address), sizeof(address));
	return address;
}

static bool is_hook(const struct frames *frames, uint64_t address)
{
	const struct symbol *symbol = symtab_find(&frames->kernel_symbols, address - 1);
	const char *name = symbol ? symtab_text(&frames->kernel_symbols, symbol->name) : "";

	return text_starts(name, "bpf_trace_run") || text_starts(name, "__bpf_trace_") ||
	       text_starts(name, "__traceiter_") || text_starts(name, "bpf_trampoline_");
}

size_t frames_in_hook(struct frames *frames, const void *addresses, size_t count)
{
	for (size_t i = MIN(count, MAX_HOOK_FRAMES); i; i--)
		if (is_hook(frames, address_at(addresses, i - 1)))
			return i;
	return 0;
}

size_t frames_kernel(struct frames *frames, const void *addresses, size_t count, uint64_t *ids)
{
	if (!frames->kernel_symbols.symbols.count)
		count = MIN(count, 1);
	for (size_t i = 0; i < count; i++) {
		uint64_t address = address_at(addresses, i);

		ids[count - 1 - i] =
			i ? kernel_caller(frames, address) : kernel_frame(frames, address);
	}
	return count;
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	symtab_free(&frames->kernel_symbols);
	map_free(&frames->kernel_returns);
	free(frames);
}
