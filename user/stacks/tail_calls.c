#include "stacks/tail_calls.h"

#include "arch/generated.h"
#include "base/text.h"

#define NO_CALLEE  UINT32_MAX
#define MAX_KNOWN  65536
#define CALL_BYTES 8 /* enough for a direct call on any CPU */

static bool read_call(const struct space *space, pid_t tid, const struct code *caller,
		      uint8_t bytes[CALL_BYTES])
{
	uint64_t bias;

	vec_each (mapping, &space->mappings)
		if (mapping->module == caller->module && mapping_bias(mapping, &bias))
			return process_read(tid, bias + caller->address + 1 - CALL_BYTES, bytes,
					    CALL_BYTES);
	return false;
}

/* Returns 0 if the code cannot be read now. A stub of the PLT is no function of the program's. */
static uint32_t find_callee(struct tail_calls *calls, const struct space *space, pid_t tid,
			    const struct code *caller)
{
	struct module *module = caller->module;
	uint8_t bytes[CALL_BYTES];

	if (!read_call(space, tid, caller, bytes))
		return 0;

	uint64_t target = arch_call_target((struct code_window){ bytes, CALL_BYTES, CALL_BYTES },
					   caller->address + 1);
	struct function_info callee = binary_function_at(module->binary, target);

	return target && callee.start == target && *callee.name && !text_ends(callee.name, "@plt")
		       ? frames_user(calls->frames, module, target)
		       : NO_CALLEE;
}

void tail_calls_restore(struct tail_calls *calls, struct call_chain *chain,
			const struct space *space, pid_t tid)
{
	struct code *caller = chain->frames, *end = chain->frames + chain->count;

	while (caller < end && caller->module == chain->frames[0].module)
		caller++;
	if (caller == end || chain->count >= UNWIND_MAX_FRAMES || !caller->rules || caller->frame)
		return;

	uint32_t frame = frames_user(calls->frames, caller->module, caller->address);

	if (calls->known.count == MAX_KNOWN)
		map_free(&calls->known);
	if (!map_get(&calls->known, frame))
		map_set(&calls->known, frame, find_callee(calls, space, tid, caller));

	uint32_t callee = map_get(&calls->known, frame);

	if (!callee || callee == NO_CALLEE)
		return;
	memmove(caller + 1, caller, (size_t)(end - caller) * sizeof(*caller));
	caller->frame = callee;
	chain->count++;
}

void tail_calls_release(struct tail_calls *calls)
{
	map_free(&calls->known);
}
