/* Capstone, which is loaded only when it is needed: it would add megabytes to every recorder. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct disassembler;

/* `machine` is that of an ELF header. Fails with what to install. */
struct disassembler *disassembler_new(unsigned machine, struct error *err);

struct decoded {
	size_t size_bytes; /* 0 if it is not known even how long it is */
	char text[200];
	uint64_t target; /* of a direct call or jump, or 0 */
};

/* The instruction that the code begins with. */
struct decoded disassembler_decode(struct disassembler *disassembler, struct cursor code,
				   uint64_t address);

void disassembler_free(struct disassembler *disassembler);
DEFINE_CLEANUP(disassembler)
