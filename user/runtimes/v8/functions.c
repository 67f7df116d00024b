#include "runtimes/v8/functions.h"

#include "base/random.h"
#include "base/text.h"

#define MAX_SOURCE_LENGTH (64U << 20)
#define MAX_LINES         (4U << 20)

#define SCRIPT_SOURCE      8
#define SCRIPT_NAME        16
#define SCRIPT_LINE_OFFSET 24

/* Words of a scope's description, after its map. From V8 13 on, its range comes first. */
#define SCOPE_VARIABLE_COUNT 2
#define SCOPE_EARLY_RANGE    3
#define MAX_LISTED_VARIABLES                                                                       \
	75 /* from there on their names are in a table, which takes one word                       \
	    */
#define SCOPE_NAME_WORDS 2

/* Among a function's flags. The last kinds set a class's fields, and from V8 12 on have the class's
 * name. */
#define KIND_MASK         31
#define FIRST_INITIALIZER 24

#define FILE_SCHEME "file://"

struct v8_script {
	char *name;
	int32_t line_offset;
	VEC(uint64_t) line_starts; /* empty if its source could not be read */
	uint64_t length;           /* as far as it has been read */
	bool follows_return;
};

struct v8_function {
	struct script_function function;
	uint32_t script; /* plus one */
	int64_t start, end;
	struct v8_positions positions;
	uint64_t bytecode_bytes; /* 0 until its positions have been read */
};

static void note_lines(void *context, const uint8_t *bytes, size_t count, size_t width)
{
	struct v8_script *script = context;

	for (size_t i = 0; i < count; i++) {
		unsigned character =
			width == 1 ? bytes[i] : bytes[2 * i] | (unsigned)bytes[2 * i + 1] << 8;

		if (character == '\n' && script->follows_return)
			++*vec_last(&script->line_starts);
		else if ((character == '\n' || character == '\r' ||
			  character >> 1 == 0x2028 >> 1) &&
			 script->line_starts.count < MAX_LINES)
			vec_push(&script->line_starts, script->length + i + 1);
		script->follows_return = character == '\r';
	}
	script->length += count;
}

static uint32_t number_script(struct v8_functions *functions, uint64_t object, uint32_t id)
{
	const struct v8_heap *heap = &functions->heap;
	uint64_t key = mix64(functions->thread) ^ id;

	if (map_get(&functions->scripts_by_id, key))
		return map_get(&functions->scripts_by_id, key);

	AUTO_FREE char *name = v8_string(heap, v8_word(heap, object, SCRIPT_NAME));
	const char *path =
		name && text_starts(name, FILE_SCHEME) ? name + strlen(FILE_SCHEME) : name;
	struct v8_script script = { alloc_text(path && *path ? path : "<eval>"),
				    .line_offset =
					    v8_integer(v8_word(heap, object, SCRIPT_LINE_OFFSET)) };

	vec_push(&script.line_starts, 0);
	if (!v8_each_character(heap, v8_word(heap, object, SCRIPT_SOURCE), MAX_SOURCE_LENGTH,
			       note_lines, &script))
		vec_free(&script.line_starts);
	functions->size_bytes += script.line_starts.count * sizeof(uint64_t);
	vec_push(&functions->scripts, script);
	map_set(&functions->scripts_by_id, key, (uint32_t)functions->scripts.count);
	return (uint32_t)functions->scripts.count;
}

/* 0 if it is unknown. */
static unsigned line_at(const struct v8_script *script, int64_t offset)
{
	if (offset < 0 || (uint64_t)offset > script->length || !script->line_starts.count)
		return 0;

	int64_t line = (int64_t)vec_rank_of(script->line_starts.items, script->line_starts.count,
					    sizeof(uint64_t), (uint64_t)offset) +
		       script->line_offset;

	return (unsigned)CLAMP(line, 0, INT32_MAX);
}

static uint64_t scope_word(const struct v8_heap *heap, uint64_t scope, uint64_t index)
{
	return v8_word(heap, scope, (1 + index) * sizeof(uint64_t));
}

/*
 * A compiled function has its name in the description of its scope, after the variables. Then come
 * the name that was inferred from what it was assigned to, and its range.
 */
static char *read_scope(const struct v8_heap *heap, uint64_t scope, struct v8_function *function)
{
	uint64_t first = heap->build->of[V8_SCOPE_FIRST_VARIABLE];
	uint64_t count = (uint32_t)v8_integer(scope_word(heap, scope, SCOPE_VARIABLE_COUNT));
	uint64_t at = first + (count < MAX_LISTED_VARIABLES ? count : 1) + count;
	uint64_t inferred = scope_word(heap, scope, at + SCOPE_NAME_WORDS);
	uint64_t range = first > SCOPE_EARLY_RANGE ? SCOPE_EARLY_RANGE
						   : at + SCOPE_NAME_WORDS + v8_is_object(inferred);
	AUTO_FREE char *name = v8_string(heap, scope_word(heap, scope, at));

	function->start = v8_integer(scope_word(heap, scope, range));
	function->end = v8_integer(scope_word(heap, scope, range + 1));
	return name && *name ? TAKE(name) : v8_string(heap, inferred);
}

static struct wire_v8_frame identify(struct v8_heap *heap, uint64_t shared, uint64_t *script)
{
	if (!v8_is(heap, shared, V8_TYPE_SHARED))
		return (struct wire_v8_frame){};
	*script = v8_field(heap, shared, V8_SHARED_SCRIPT);
	if (!v8_is(heap, *script, V8_TYPE_SCRIPT)) {
		uint64_t debugged = v8_word(heap, *script, V8_DEBUG_INFO_SCRIPT);

		*script = v8_is(heap, debugged, V8_TYPE_SCRIPT) ? debugged : 0;
	}
	return (struct wire_v8_frame){
		.shared = shared,
		.script_id = (uint32_t)v8_integer(v8_word(heap, *script, V8_SCRIPT_ID)),
		.literal_id = (uint32_t)(v8_field(heap, shared, V8_SHARED_FLAGS) >> 32),
	};
}

/* Builtins are made once, with the isolate. */
static uint64_t key_of(const struct v8_functions *functions, const struct wire_v8_frame *frame)
{
	return mix64(mix64(functions->thread) ^
		     (frame->script_id ? pair_key(frame->script_id, frame->literal_id)
				       : ~frame->shared));
}

static uint32_t read_function(struct v8_functions *functions, const struct wire_v8_frame *frame,
			      uint64_t script_object)
{
	struct v8_heap *heap = &functions->heap;
	struct v8_function function = { .start = -1, .end = INT32_MAX };
	uint64_t named = v8_field(heap, frame->shared, V8_SHARED_NAME);
	uint64_t kind = v8_field(heap, frame->shared, V8_SHARED_FLAGS) & KIND_MASK;
	AUTO_FREE char *name = NULL;

	/* The first is the script itself. */
	if (frame->script_id && !frame->literal_id)
		function.start = 0;
	else if (v8_is(heap, named, V8_TYPE_SCOPE))
		name = read_scope(heap, named, &function);
	else
		name = v8_string(heap, named);
	if (kind >= FIRST_INITIALIZER) {
		free(name);
		name = alloc_text("<class initializer>");
	}
	function.script =
		frame->script_id ? number_script(functions, script_object, frame->script_id) : 0;

	const struct v8_script *script =
		function.script ? &functions->scripts.items[function.script - 1] : NULL;
	struct wire_v8_frame after = identify(heap, frame->shared, &script_object);

	/* It was moved, or its process ended, while it was being read. */
	if (!after.shared || key_of(functions, &after) != key_of(functions, frame))
		return 0;
	function.function = script_function(functions->context,
					    name && *name    ? name
					    : function.start ? "(anonymous)"
							     : "(top level)",
					    script ? script->name : BUILT_IN_FILE,
					    script ? line_at(script, function.start) : 0);
	vec_push(&functions->all, function);
	map_set(&functions->by_id, key_of(functions, frame), (uint32_t)functions->all.count);
	return (uint32_t)functions->all.count;
}

uint32_t v8_function_sent(struct v8_functions *functions, const struct wire_v8_frame *frame)
{
	uint32_t number = map_get(&functions->by_id, key_of(functions, frame));
	uint64_t script = 0;

	if (number)
		return number;

	struct wire_v8_frame now = identify(&functions->heap, frame->shared, &script);

	return now.shared && key_of(functions, &now) == key_of(functions, frame)
		       ? read_function(functions, frame, script)
		       : 0;
}

uint32_t v8_function_at(struct v8_functions *functions, uint64_t shared)
{
	uint64_t script = 0;
	struct wire_v8_frame frame = identify(&functions->heap, shared, &script);

	if (!frame.shared)
		return 0;
	return map_get(&functions->by_id, key_of(functions, &frame))
		       ?: read_function(functions, &frame, script);
}

bool v8_has_script(const struct v8_functions *functions, uint32_t number)
{
	return number && functions->all.items[number - 1].script;
}

static bool holds(const struct v8_function *function, v8_position position)
{
	return v8_script_offset(position) >= function->start &&
	       v8_script_offset(position) <= function->end;
}

v8_position v8_function_position(struct v8_functions *functions, uint32_t number, uint64_t bytecode,
				 uint64_t offset)
{
	struct v8_function *function = &functions->all.items[number - 1];

	if (!function->bytecode_bytes && v8_is(&functions->heap, bytecode, V8_TYPE_BYTECODE)) {
		vec_free(&function->positions); /* of one that claimed to be empty */
		function->positions = v8_positions_of_bytecode(&functions->heap, bytecode);
		function->bytecode_bytes = v8_length(&functions->heap, bytecode);
		functions->size_bytes +=
			function->positions.count * sizeof(*function->positions.items);
	}
	return offset < function->bytecode_bytes ? v8_position_at(&function->positions, offset) : 0;
}

uint32_t v8_function_frame(const struct v8_functions *functions, uint32_t number,
			   v8_position position, bool is_inlined)
{
	if (!number)
		return runtime_label(functions->context, "[js]");

	const struct v8_function *function = &functions->all.items[number - 1];
	struct script_function named = function->function;
	unsigned line = function->script && holds(function, position)
				? line_at(&functions->scripts.items[function->script - 1],
					  v8_script_offset(position))
				: 0;

	return is_inlined ? frames_inlined(functions->context->frames, named.id, named.file,
					   line ?: named.first_line)
			  : script_frame(functions->context, named, line);
}

void v8_functions_release(struct v8_functions *functions)
{
	vec_each (script, &functions->scripts) {
		free(script->name);
		vec_free(&script->line_starts);
	}
	vec_each (function, &functions->all)
		vec_free(&function->positions);
	vec_free(&functions->scripts);
	vec_free(&functions->all);
	map_free(&functions->scripts_by_id);
	map_free(&functions->by_id);
	functions->size_bytes = 0;
}
