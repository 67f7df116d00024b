#include "runtimes/hotspot/library.h"

#include "base/text.h"
#include "symbols/lookup.h"

static const char *const symbol_names[SYM_COUNT] = {
	[SYM_STRUCTS] = "gHotSpotVMStructs",
	[SYM_STRUCT_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[SYM_STRUCT_OWNER] = "gHotSpotVMStructEntryTypeNameOffset",
	[SYM_STRUCT_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[SYM_STRUCT_TYPE] = "gHotSpotVMStructEntryTypeStringOffset",
	[SYM_STRUCT_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[SYM_STRUCT_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[SYM_STRUCT_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[SYM_TYPES] = "gHotSpotVMTypes",
	[SYM_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[SYM_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[SYM_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
	[SYM_SWEEPS] = "_ZN14NMethodSweeper11_traversalsE",
	[SYM_STUB_LIST] = "_ZN12StubCodeDesc5_listE",
	[SYM_RETURN_BARRIER] = "_ZN12StubRoutines19_cont_returnBarrierE",
	[SYM_ENTRY_RETURN] = "_ZN17ContinuationEntry10_return_pcE",
	[SYM_FIRST_CHUNK] = "_ZN28jdk_internal_vm_Continuation12_tail_offsetE",
	[SYM_CHUNK_PARENT] = "_ZN26jdk_internal_vm_StackChunk14_parent_offsetE",
	[SYM_CHUNK_TOP] = "_ZN26jdk_internal_vm_StackChunk10_sp_offsetE",
	[SYM_CHUNK_BOTTOM] = "_ZN26jdk_internal_vm_StackChunk14_bottom_offsetE",
	[SYM_CHUNK_WORDS] = "_ZN23InstanceStackChunkKlass16_offset_of_stackE",
};

static const struct activity sleeping = { .is_sleep = true }, stopping = { .label = "[safepoint]" };

/* The collectors' threads, the operations that they run in a pause, and those who wait for one. */
static const struct activity_pattern patterns[] = {
	{ "JVM_Sleep*", &sleeping },
	{ "_ZN12WorkerThread3runEv*", &collecting },
	{ "_ZN10GangWorker4loopEv*", &collecting },
	{ "_ZN12GCTaskThread3runEv*", &collecting },
	{ "_ZN??Concurrent*Thread3runEv*", &collecting },
	{ "_ZN??VM_@(G1|Gen|Parallel|Serial|Collect|CGC|CMS|Shenandoah|[XZ]Operation)*4doitEv*",
	  &collecting },
	{ "_ZN13CompileBroker20compiler_thread_loopEv*", &compiling },
	{ "_ZN20SafepointSynchronize5@(begin|block)E*", &stopping },
	{ "_ZN8VMThread7executeE*", &stopping },
	{},
};

struct library {
	struct extension extension;
	struct jvm_symbols symbols;
};

static void note_symbol(void *context, const char *name, const GElf_Sym *symbol)
{
	struct jvm_symbols *symbols = context;

	for (size_t i = 0; GELF_ST_TYPE(symbol->st_info) != STT_FUNC && i < SYM_COUNT; i++)
		if (text_equal(name, symbol_names[i]))
			symbols->of[i] = symbol->st_value;
}

struct extension *jvm_library_detect(Elf *elf)
{
	struct library library = { .extension = { HOTSPOT_LANGUAGE, extension_free,
						  .activities = patterns } };

	elf_each_symbol(elf, note_symbol, &library.symbols);
	return alloc_copy(&library, sizeof(library));
}

struct jvm_symbols jvm_library_symbols(const struct extension *library, uint64_t bias)
{
	struct jvm_symbols symbols = ((const struct library *)library)->symbols;

	for (size_t i = 0; i < SYM_COUNT; i++)
		symbols.of[i] += symbols.of[i] ? bias : 0;
	return symbols;
}
