/*
 * A process of Python, Ruby, PHP, Node or Go. Its memory begins as a few sound objects, since
 * chance would never get past the checks of their types, and the input replaces any word as it is
 * first read. Now and then everything moves, and the words are chosen anew.
 */
#include "fuzz/fuzz.h"
#include "runtimes/go/switches.h"
#include "runtimes/php/frames.h"
#include "runtimes/python/frames.h"
#include "runtimes/ruby/frames.h"
#include "runtimes/ruby/lines.h"
#include "runtimes/v8/step.h"
#include "unwind/step.h"

#define HEAP_START    UINT64_C(0x10000000)
#define OBJECT_BYTES  256U
#define OBJECTS       64U
#define STACK_START   UINT64_C(0x70000000)
#define STACK_WORDS   64U
#define MAX_READ      (OBJECTS * OBJECT_BYTES)
#define ROUNDS        8
#define MAPS_START    UINT64_C(0x20000000)
#define V8_TYPES      16U
#define FRAME_AT      (STACK_START + 16 * WORD_BYTES)
#define REPLACED_FROM 240

enum object {
	CLOSURE = 1,
	SHARED,
	SCRIPT,
	SCOPE,
	BYTECODE,
	CODE,
	INSTRUCTIONS,
	DEOPT_DATA,
	BYTES,
	TEXT,
	PYTHON_CODE,
	PYTHON_TEXT,
	SEQUENCE,
	BODY,
	METHOD,
	DEFINITION,
	CLASS,
	RUBY_TEXT,
	SYMBOLS,
	SYMBOL_ARRAY,
	TABLE,
};

#define AT(object)      (HEAP_START + (uint64_t)(object)*OBJECT_BYTES)
#define TAGGED(object)  (AT(object) + V8_TAG)
#define MAP(number)     (MAPS_START + (uint64_t)(number)*OBJECT_BYTES + V8_TAG)
#define INTEGER(number) ((uint64_t)(number) << 32)

/* The first words of each, in the layouts that the readers are given below. */
/* clang-format off */
static const uint64_t sound[OBJECTS][20] = {
	[CLOSURE] = { MAP(14), [3] = TAGGED(SHARED) },
	[SHARED] = { MAP(8), TAGGED(BYTECODE), TAGGED(SCOPE), 0, TAGGED(SCRIPT), 0, INTEGER(1) },
	[SCRIPT] = { MAP(9), TAGGED(TEXT), TAGGED(TEXT), [8] = INTEGER(1) },
	[SCOPE] = { MAP(10), [4] = TAGGED(TEXT), INTEGER(9), TAGGED(TEXT), 0, INTEGER(9) },
	[BYTECODE] = { MAP(11), INTEGER(8), 0, TAGGED(BYTES), [8] = 0x0203040102030402 },
	[CODE] = { MAP(12), 0, TAGGED(DEOPT_DATA), TAGGED(BYTES), 0, AT(INSTRUCTIONS) + 32, 5, 200 },
	[INSTRUCTIONS] = { MAP(13), TAGGED(CODE), TAGGED(BYTECODE), TAGGED(BYTES), 0, 0, 4, 200 },
	[DEOPT_DATA] = { MAP(14), INTEGER(3), TAGGED(SHARED), TAGGED(DEOPT_DATA), TAGGED(BYTES) },
	[BYTES] = { MAP(14), INTEGER(16), 0x1080808080020802 },
	[TEXT] = { MAP(1), INTEGER(9), 0x0a0d620a61 },
	[PYTHON_CODE] = { 1, AT(PYTHON_TEXT), AT(PYTHON_TEXT), 1, AT(PYTHON_TEXT) },
	[PYTHON_TEXT] = { [2] = 8, [4] = 0xf0e80164, 0x6261 },
	[SEQUENCE] = { 0x701a, 0, AT(BODY) },
	[BODY] = { INTEGER(600), AT(TABLE), [8] = AT(RUBY_TEXT), AT(RUBY_TEXT), AT(RUBY_TEXT), 3,
		   [14] = AT(TABLE), AT(TABLE), 9, AT(TABLE), AT(TABLE) },
	[METHOD] = { 0x601a, 0, AT(DEFINITION), 0, AT(CLASS) },
	[DEFINITION] = { [4] = 1, 7 },
	[CLASS] = { 0x2, [3] = AT(TABLE), AT(TABLE), [16] = AT(CLASS), AT(CLASS), 0, AT(RUBY_TEXT) },
	[RUBY_TEXT] = { 0x4005, 0, 1, '+' },
	[SYMBOLS] = { 0x2007, 0, AT(SYMBOL_ARRAY) },
	[SYMBOL_ARRAY] = { 0x2007, 0, AT(RUBY_TEXT), 0, AT(RUBY_TEXT) },
	[TABLE] = { AT(SYMBOLS), AT(TABLE), 1, 1, 1, 2, AT(TABLE) },
};
/* clang-format on */

static struct cursor in;
static struct map written; /* the addresses of words to their indexes in values, plus one */
static VEC(uint64_t) values;

static uint64_t next_word(void)
{
	static const uint64_t ruby_flags[] = { 0x3, 0x1002, 0x2002, 0x5, 0x2005, 0x7 };
	uint64_t kind = cursor_fixed(&in, 1), low = kind % 32;

	switch (kind / 32) {
	case 0:
		return low;
	case 1:
		return HEAP_START + (kind + cursor_fixed(&in, 1)) % OBJECTS * OBJECT_BYTES;
	case 2:
		return HEAP_START + (kind + cursor_fixed(&in, 1)) % OBJECTS * OBJECT_BYTES + V8_TAG;
	case 3:
		return low << 32 | cursor_fixed(&in, 1);
	case 4:
		return STACK_START + 2 * low * WORD_BYTES;
	case 5:
		return ruby_flags[low % ARRAY_SIZE(ruby_flags)];
	case 6:
		return MAPS_START + low % V8_TYPES * OBJECT_BYTES + V8_TAG;
	default:
		return cursor_fixed(&in, 1 + low % WORD_BYTES);
	}
}

static uint64_t mostly(uint64_t usual)
{
	return cursor_fixed(&in, 1) < REPLACED_FROM ? usual : next_word();
}

static uint16_t v8_type_numbered(uint64_t number)
{
	static const uint16_t types[V8_TYPES] = { 0,   8,   9,   10,  11,  13,  2,   26,
						  200, 201, 202, 203, 204, 205, 210, 211 };

	return types[number % V8_TYPES];
}

static uint64_t word_at(uint64_t address)
{
	uint64_t in_maps = address - MAPS_START;

	if (in_maps < (uint64_t)V8_TYPES * OBJECT_BYTES)
		return in_maps % OBJECT_BYTES
			       ? (uint64_t)v8_type_numbered(in_maps / OBJECT_BYTES) << 32
			       : MAPS_START + V8_TAG;
	if (!map_get(&written, address)) {
		uint64_t object = (address - HEAP_START) / OBJECT_BYTES,
			 word = address % OBJECT_BYTES / WORD_BYTES;

		vec_push(&values, mostly(object < OBJECTS && word < ARRAY_SIZE(sound[0])
						 ? sound[object][word]
						 : 0));
		map_set(&written, address, (uint32_t)values.count);
	}
	return values.items[map_get(&written, address) - 1];
}

bool process_read(pid_t pid, uint64_t address, void *out, size_t size)
{
	uint8_t *bytes = out;

	(void)pid;
	if ((address & ~MAPS_START & ~HEAP_START) + size > MAX_READ || address < HEAP_START)
		return false;
	for (size_t done = 0, part; done < size; done += part) {
		uint64_t at = address + done, skipped = at % WORD_BYTES;
		/* A search of a whole page would use up the input. */
		uint64_t word = size == PAGE_BYTES && at % OBJECT_BYTES ? 0 : word_at(at - skipped);

		part = MIN(size - done, WORD_BYTES - skipped);
		memcpy(bytes + done, (uint8_t *)&word + skipped, part);
	}
	return true;
}

/* What the readers find goes nowhere. */
struct script_function script_function(const struct runtime_context *context, const char *name,
				       const char *file, unsigned first_line)
{
	return (void)context, (struct script_function){ (uint32_t)(strlen(name) + strlen(file) + 1),
							first_line, "file" };
}

uint32_t script_frame(const struct runtime_context *context, struct script_function function,
		      unsigned line)
{
	return (void)context, (void)line, assert(function.id), function.id;
}

uint32_t runtime_label(const struct runtime_context *context, const char *label)
{
	return (void)context, (uint32_t)strlen(label);
}

uint32_t frames_inlined(struct frames *frames, uint32_t function, const char *file, unsigned line)
{
	return (void)frames, (void)line, assert(*file), function;
}

uint32_t frames_user(struct frames *frames, struct module *module, uint64_t address)
{
	return (void)frames, (void)module, (void)address, 1;
}

struct mapping *space_find(const struct space *space, uint64_t address, uint64_t time_ns)
{
	return (void)space, (void)address, (void)time_ns, NULL;
}

bool mapping_bias(const struct mapping *mapping, uint64_t *bias)
{
	return (void)mapping, *bias = 0, false;
}

static const struct runtime_context context;

static void fill(void *object, size_t size)
{
	for (size_t at = 0; at < size; at += WORD_BYTES)
		memcpy((char *)object + at, &(uint64_t){ next_word() }, MIN(WORD_BYTES, size - at));
}

static void next_round(void)
{
	if (cursor_fixed(&in, 1) == UINT8_MAX)
		map_free(&written);
}

static void read_python(void)
{
	const struct python_build build = {
		.minor = 9 + (unsigned)cursor_fixed(&in, 1) % 6,
		.layout = { .code_name = 8,
			    .code_file = 16,
			    .code_first_line = 24,
			    .ascii_data = 40,
			    .wide_data = 56 },
		.code_lines = 32,
		.code_instructions = cursor_fixed(&in, 1) & 64,
	};
	CLEANUP(python_forget_codes)
	struct python python = { .instance = { &context, .extension = &build.extension } };

	for (int i = 0; i < ROUNDS; i++, next_round()) {
		struct wire_python_frame frame = { mostly(AT(PYTHON_CODE)),
						   .instruction = next_word() };

		frame.name = mostly(AT(PYTHON_TEXT));
		frame.file = mostly(AT(PYTHON_TEXT));
		frame.first_line = mostly(1);
		assert(python_frame(&python, &frame));
	}
}

static void read_ruby(void)
{
	static const unsigned numbers[] = { 301, 302, 303, 304, 400 };
	const struct instance instance = { &context, .parent_tgid = 1 };
	CLEANUP(ruby_names_release)
	struct ruby_names names = {
		.heap = { 1,
			  ruby_version_numbered(
				  numbers[cursor_fixed(&in, 1) % ARRAY_SIZE(numbers)]),
			  { HEAP_START, OBJECT_BYTES },
			  HEAP_START,
			  mostly(AT(TABLE)),
			  next_word() },
	};

	for (int i = 0; i < ROUNDS; i++, next_round()) {
		struct wire_ruby_frame frame = { mostly(AT(SEQUENCE)),
						 AT(TABLE) + cursor_fixed(&in, 1) * 2 * WORD_BYTES,
						 mostly(AT(METHOD)),
						 .flags = (uint32_t)next_word() };

		frame.mark =
			(uint32_t)word_at(word_at(frame.method + RUBY_DEFINITION) + RUBY_SERIAL);
		assert(ruby_frame(&names, &instance, &frame));
		free(ruby_method_prefix(&names.heap, next_word()));
		ruby_line(&names.heap, next_word(), cursor_fixed(&in, 2));
	}
}

/* The frames are then placed among native ones, of which the input chooses the runs. */
static void read_php(void)
{
	static struct call_chain chain;
	static struct interpreted_stack placed;
	uint64_t words[STACK_WORDS];
	CLEANUP(php_names_release) struct php_names names = {};
	CLEANUP(script_stack_release) struct script_stack script = { .is_cut = next_word() & 1 };
	uint64_t runs = cursor_fixed(&in, 2);

	fill(words, sizeof(words));
	for (struct cursor sent = cursor_over(words, sizeof(words));
	     php_read_frames(&names, &(struct instance){ .context = &context }, &sent, &script);)
		continue;
	chain.count = cursor_fixed(&in, 1) % 16;
	chain.end = next_word() & 1 ? UNWIND_ROOT : UNWIND_NO_RULE;
	for (uint32_t i = 0; i < chain.count; i++)
		if (runs >> i & 1)
			vec_push(&script.runs, i);
	placed.chain = &chain;
	placed.count = 0;
	interpreted_place(&placed, &script, NULL);
	assert(placed.count == script.frames.count);
	for (size_t i = 0; i < placed.count; i++)
		assert(placed.frames[i].id == script.frames.items[i].id &&
		       placed.frames[i].host <= chain.count);
}

static bool locate(void *unused, uint64_t address, struct code *code)
{
	(void)unused;
	*code = (struct code){ .address = address };
	return address + 1 - HEAP_START <= HEAP_START;
}

typedef enum unwind_step stepper(void *state, struct generated_frame *frame);

static void walk(stepper *step, void *state)
{
	static const uint64_t usual[] = { [8] = AT(INSTRUCTIONS) + 40,
					  [11] = INTEGER(65),
					  TAGGED(BYTECODE),
					  0,
					  TAGGED(CLOSURE),
					  TAGGED(CLOSURE),
					  FRAME_AT + 64,
					  AT(INSTRUCTIONS) + 40 };
	static const struct call_chain callees;
	uint64_t words[STACK_WORDS], kept[UNWIND_KEPT_WORDS] = {};
	const struct stack_copy stack = { .parts = {
						  { STACK_START, (void *)words, sizeof(words) } } };
	const struct code_map map = { .locate = locate };

	for (size_t i = 0; i < STACK_WORDS; i++)
		words[i] = mostly(i < ARRAY_SIZE(usual) ? usual[i] : 0);
	for (int i = 0; i < ROUNDS; i++, next_round()) {
		struct generated_frame frame = {
			&stack,      next_word() & 1,     { .known = ALL_REGS },
			.map = &map, .callees = &callees, .kept = kept
		};

		frame.regs.values[REG_PC] = frame.code.address =
			mostly(AT(INSTRUCTIONS)) + cursor_fixed(&in, 1);
		frame.regs.values[REG_STACK_POINTER] = mostly(FRAME_AT - 8 * WORD_BYTES);
		frame.regs.values[REG_FRAME_POINTER] = mostly(FRAME_AT);
		step(state, &frame);
		assert(frame.count <= UNWIND_MAX_INLINED);
		for (size_t each = 0; each < frame.count; each++)
			assert(frame.frames[each]);
	}
}

static enum unwind_step step_v8(void *state, struct generated_frame *frame)
{
	static const enum v8_place places[] = { V8_IN_GENERATED_CODE, V8_IN_GENERATED_CODE,
						V8_IN_GLUE, V8_IN_BUILTIN };
	const struct wire_v8_frame sent = { mostly(frame_fp(frame)), mostly(TAGGED(SHARED)),
					    (uint32_t)mostly(1), 1 };
	const struct wire_stack_event event = { .header.time_ns =
							next_word() & 1 ? UINT64_MAX : 0 };
	const struct taken_stack stack = { .event = &event,
					   .frames = cursor_over(&sent, sizeof(sent)) };

	return v8_step(state, &stack, places[cursor_fixed(&in, 1) % ARRAY_SIZE(places)], frame);
}

static void read_v8(void)
{
	static uint8_t sizes[] = { 1, 1, 1, 2, 3, 1, 1, 1, 3, 5, 1, 1, 1, 5, 0 };
	uint64_t layout = cursor_fixed(&in, 1);
	const struct v8_build build = {
		.of = { [V8_FUNCTION_SHARED] = 24,
			[V8_SHARED_NAME] = 16,
			[V8_SHARED_SCRIPT] = 32,
			[V8_SHARED_FLAGS] = 48,
			[V8_SCOPE_FIRST_VARIABLE] = layout & 1 ? 3 : 5,
			[V8_BYTECODE_DATA] = 64,
			[V8_BYTECODE_POSITIONS] = 24,
			[V8_POSITION_FLAG_BITS] = 1,
			[V8_HEADER_BYTES] = 32,
			[V8_CODE_DATA] = 16,
			[V8_CODE_POSITIONS] = 24,
			[V8_CODE_START] = layout & 2 ? 40 : 0,
			[V8_CODE_FLAGS] = 48,
			[V8_CODE_SIZE] = 56,
			[V8_DEOPT_LITERALS] = 1,
			[V8_DEOPT_INLININGS] = 2,
			[V8_KIND_REGEXP] = 1,
			[V8_KIND_BASELINE] = 4,
			[V8_TYPE_SHARED] = 200,
			[V8_TYPE_SCRIPT] = 201,
			[V8_TYPE_SCOPE] = 202,
			[V8_TYPE_BYTECODE] = 203,
			[V8_TYPE_CODE] = layout & 2 ? 204 : 205,
			[V8_TYPE_INSTRUCTIONS] = 205 },
		.bytecode_sizes = { sizes, .count = sizeof(sizes) },
	};
	CLEANUP(v8_walker_release)
	struct v8_walker walker = { .functions = { { 1, .build = &build }, .context = &context } };

	walk(step_v8, &walker);
}

static enum unwind_step step_go(void *table, struct generated_frame *frame)
{
	struct wire_goroutine goroutine;

	frame->code.address += cursor_fixed(&in, 1) % OBJECTS * OBJECT_BYTES;
	fill(&goroutine, sizeof(goroutine));
	return go_leave_switch(table, &goroutine, frame);
}

static void read_go(void)
{
	static const char *const names[] = { "runtime.systemstack",
					     "runtime.asmcgocall",
					     "runtime.cgocallback",
					     "crosscall2",
					     "runtime.morestack",
					     "runtime.mcall",
					     "gogo",
					     "runtime.sigreturn",
					     "time.now" };
	struct gopclntab table = { cursor_bytes(&in, 16), .size = in.failed ? 0 : 16,
				   .instruction_bytes = 1 };

	for (uint64_t i = 0; i < OBJECTS; i++)
		vec_push(&table.functions,
			 { HEAP_START + i * OBJECT_BYTES, OBJECT_BYTES,
			   names[i % ARRAY_SIZE(names)], 1 + i % 8, .sets_sp = true });
	walk(step_go, &table);
	vec_free(&table.functions);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static void (*const readers[])(void) = { read_python, read_ruby, read_php,
						 read_v8,     read_v8,   read_go };

	in = cursor_over(bytes, size);
	readers[cursor_fixed(&in, 1) % ARRAY_SIZE(readers)]();
	map_free(&written);
	vec_free(&values);
	return 0;
}
