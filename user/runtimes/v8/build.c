#include "runtimes/v8/build.h"

#include "base/text.h"

#define PREFIX            "v8dbg_"
#define INTERNAL(pattern) "_ZN2v88internal" pattern

#define MAX_BYTECODE_SIZES 768

/* A symbol's name goes on with the C++ type, which changes. */
static const struct {
	const char *start;
	enum v8_constant constant;
} stated[] = {
	{ "class_JSFunction__shared__", V8_FUNCTION_SHARED },
	{ "class_SharedFunctionInfo__name_or_scope_info__", V8_SHARED_NAME },
	{ "class_SharedFunctionInfo__script", V8_SHARED_SCRIPT },
	{ "class_SharedFunctionInfo__flags__", V8_SHARED_FLAGS },
	{ "scopeinfo_idx_first_vars", V8_SCOPE_FIRST_VARIABLE },
	{ "class_BytecodeArray__data__", V8_BYTECODE_DATA },
	{ "CodeKindBaseline", V8_KIND_BASELINE },
	{ "type_SharedFunctionInfo__", V8_TYPE_SHARED },
	{ "type_Script__", V8_TYPE_SCRIPT },
	{ "type_ScopeInfo__", V8_TYPE_SCOPE },
	{ "type_BytecodeArray__", V8_TYPE_BYTECODE },
	{ "type_Code__", V8_TYPE_CODE },
	{ "type_InstructionStream__", V8_TYPE_INSTRUCTIONS },
};

/* The rest, by the version of V8. */
/* clang-format off */
static const enum v8_constant columns[] = {
	V8_BYTECODE_POSITIONS, V8_POSITION_FLAG_BITS, V8_HEADER_BYTES,
	V8_CODE_DATA, V8_CODE_POSITIONS, V8_CODE_START, V8_CODE_FLAGS, V8_CODE_SIZE,
	V8_DEOPT_LITERALS, V8_DEOPT_SHARED, V8_DEOPT_INLININGS, V8_KIND_REGEXP,
};
static const struct {
	uint64_t major, minor;
	uint16_t values[ARRAY_SIZE(columns)];
} versions[] = {
	{ 10, 2, { 32, 1, 128, 16, 24,  0, 48, 40, 2, 6, 7, 3 } }, /* Node 18 */
	{ 11, 3, { 32, 1,  16, 16, 24, 40, 48, 56, 2, 6, 7, 3 } }, /* 20 */
	{ 12, 4, { 24, 1,  32,  8, 16, 40, 48, 52, 2, 6, 7, 3 } }, /* 22 */
	{ 13, 6, { 24, 1,  32,  8, 16, 40, 52, 56, 3, 7, 8, 3 } }, /* 24 */
	{ 14, 1, { 24, 2,  32,  8, 16, 40, 52, 56, 3, 7, 8, 4 } }, /* 25 */
	{ 14, 6, { 24, 2,  32,  8, 16, 40, 52, 56, 3, 7, 8, 4 } }, /* 26 */
};
/* clang-format on */

/* The collector's work in any thread, and that of the optimizing compilers. */
static const struct activity_pattern patterns[] = {
	{ INTERNAL("4Heap14CollectGarbageE*"), &collecting },
	{ INTERNAL("18IncrementalMarking*@(4Step|Advance)*"), &collecting },
	{ INTERNAL("18ScavengerCollector7JobTask*"), &collecting },
	{ INTERNAL("17ConcurrentMarking*Run*"), &collecting },
	{ INTERNAL("17PageEvacuationJob3Run*"), &collecting },
	{ INTERNAL("9Evacuator12EvacuatePage*"), &collecting },
	{ INTERNAL("19PointersUpdatingJob3Run*"), &collecting },
	{ INTERNAL("7Sweeper*@(Job3Run|ParallelSweep|RawSweep)*"), &collecting },
	{ INTERNAL("23OptimizedCompilationJob*@(Prepare|Execute|Finalize)Job*"), &compiling },
	{},
};

struct reading {
	Elf *elf;
	struct v8_build *build;
	uint64_t major, minor, map_type_at;
};

static void read_symbol(void *context, const char *name, const GElf_Sym *symbol)
{
	struct reading *reading = context;
	struct v8_build *build = reading->build;
	uint64_t *number = NULL;

	if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT)
		return;
	if (text_equal(name, INTERNAL("7Version6major_E")))
		number = &reading->major;
	else if (text_equal(name, INTERNAL("7Version6minor_E")))
		number = &reading->minor;
	else if (text_starts(name, PREFIX "class_Map__instance_type__"))
		number = &reading->map_type_at;
	if (number)
		*number = elf_number_at(reading->elf, symbol->st_value, sizeof(uint32_t));
	if (text_equal(name, INTERNAL("11interpreter9Bytecodes14kBytecodeSizesE")) &&
	    !build->bytecode_sizes.count && symbol->st_size <= MAX_BYTECODE_SIZES) {
		struct cursor bytes = elf_bytes_at(reading->elf, symbol->st_value);

		buffer_put(&build->bytecode_sizes, bytes.at,
			   MIN(symbol->st_size, cursor_left(&bytes)));
	}
	for (size_t i = 0; text_starts(name, PREFIX) && i < ARRAY_SIZE(stated); i++)
		if (text_starts(name + strlen(PREFIX), stated[i].start))
			build->of[stated[i].constant] = (uint16_t)elf_number_at(
				reading->elf, symbol->st_value, sizeof(uint16_t));
}

static bool complete(struct v8_build *build, const struct reading *reading)
{
	/* Until V8 11, machine code is in the object that describes it. */
	build->of[V8_TYPE_INSTRUCTIONS] =
		build->of[V8_TYPE_INSTRUCTIONS] ?: build->of[V8_TYPE_CODE];
	for (size_t i = 0; i < ARRAY_SIZE(stated); i++)
		if (!build->of[stated[i].constant])
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (versions[i].major != reading->major || versions[i].minor != reading->minor)
			continue;
		for (size_t column = 0; column < ARRAY_SIZE(columns); column++)
			build->of[columns[column]] = versions[i].values[column];
		return reading->map_type_at == V8_MAP_TYPE; /* or else pointers are compressed */
	}
	return false;
}

static void free_build(struct extension *extension)
{
	AUTO_FREE struct v8_build *build = (struct v8_build *)extension;

	vec_free(&build->bytecode_sizes);
}

struct extension *v8_detect(Elf *elf)
{
	struct v8_build build = { .extension = { V8_LANGUAGE, free_build,
						 .activities = patterns } };
	struct reading reading = { elf, .build = &build };

	elf_each_symbol(elf, read_symbol, &reading);
	build.is_known = complete(&build, &reading);
	return alloc_copy(&build, sizeof(build));
}
