#include "annotate/disassembler.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>

#include "base/text.h"

#define ARM64_INSTRUCTION_BYTES 4

struct disassembler {
	csh handle;
	bool is_arm64;
	typeof(cs_disasm) *decode;
	typeof(cs_free) *release;
	typeof(cs_close) *close;
};

static void *load_capstone(struct error *err)
{
#ifdef EBPROF_STATIC
	error_set(err, ENOTSUP, "the static ebprof has no disassembler; use the ordinary one");
	return NULL;
#else
	AUTO_FREE char *name = alloc_printf("libcapstone.so.%d", CS_API_MAJOR);
	void *library = dlopen(name, RTLD_NOW);

	if (!library)
		error_set(err, ENOENT,
			  "they need %s; install the package libcapstone%d, or capstone", name,
			  CS_API_MAJOR);
	return library;
#endif
}

struct disassembler *disassembler_new(unsigned machine, struct error *err)
{
	void *library = load_capstone(err);

	if (!library)
		return NULL;

	typeof(cs_open) *open = dlsym(library, "cs_open");
	typeof(cs_option) *set = dlsym(library, "cs_option");
	struct disassembler made = { 0, machine == EM_AARCH64, dlsym(library, "cs_disasm"),
				     dlsym(library, "cs_free"), dlsym(library, "cs_close") };

	if ((!made.is_arm64 && machine != EM_X86_64) ||
	    open(made.is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86,
		 made.is_arm64 ? CS_MODE_ARM : CS_MODE_64, &made.handle)) {
		error_set(err, ENOTSUP, "only those of x86-64 and arm64 can be read");
		return NULL;
	}
	if (!made.is_arm64)
		set(made.handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return alloc_copy(&made, sizeof(made));
}

struct decoded disassembler_decode(struct disassembler *disassembler, struct cursor code,
				   uint64_t address)
{
	struct decoded decoded = { disassembler->is_arm64 ? ARM64_INSTRUCTION_BYTES : 0,
				   .text = "(unknown to capstone)" };
	cs_insn *found;

	if (!disassembler->decode(disassembler->handle, code.at, cursor_left(&code), address, 1,
				  &found))
		return decoded;
	decoded.size_bytes = found->size;
	snprintf(decoded.text, sizeof(decoded.text), *found->op_str ? "%-7s %s" : "%s%s",
		 found->mnemonic, found->op_str);
	if (text_list_has("callq,jmp,bl,b", found->mnemonic))
		decoded.target = strtoull(found->op_str + (*found->op_str == '#'), NULL, 0);
	disassembler->release(found, 1);
	return decoded;
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	disassembler->close(&disassembler->handle);
	free(disassembler);
}
