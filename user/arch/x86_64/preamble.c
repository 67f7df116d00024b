/* A wrong length would put a probe inside an instruction, so only a few plain forms are known. */
#include "arch/x86_64/preamble.h"

#define MAX_INSTRUCTION_BYTES 15

/* As instructions number them. */
enum {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	REGISTERS = 16,
	NO_REGISTER = REGISTERS
};

#define REX_B 1
#define REX_R 4
#define REX_W 8

/* Where each is in the kernel's struct pt_regs. */
static const uint8_t saved_words[REGISTERS] = {
	10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0
};

enum operand {
	NEITHER,
	IN_REG,
	IN_RM
};

/* The forms that have a ModRM byte. */
static const struct form {
	unsigned opcode;
	enum operand written;
	unsigned immediate_bytes;
} forms[] = {
	{ 0x01, IN_RM, 0 },   { 0x03, IN_REG, 0 },  /* add */
	{ 0x31, IN_RM, 0 },                         /* xor */
	{ 0x39, NEITHER, 0 }, { 0x3b, NEITHER, 0 }, /* cmp */
	{ 0x81, IN_RM, 4 },   { 0x83, IN_RM, 1 },   /* arithmetic with a constant, or cmp */
	{ 0x85, NEITHER, 0 },                       /* test */
	{ 0x89, IN_RM, 0 },   { 0x8b, IN_REG, 0 },  /* mov */
	{ 0x8d, IN_REG, 0 },                        /* lea */
	{ 0xc1, IN_RM, 1 },                         /* shifts */
};

struct instruction {
	size_t bytes;             /* 0 if it is not known */
	unsigned written, copied; /* registers; the second is moved whole into the first */
};

/* Pushes, calls, jumps and branches. */
static bool is_emulated(const uint8_t *code)
{
	return (code[code[0] == 0x41] & 0xf8) == 0x50 || (code[0] & 0xf0) == 0x70 ||
	       code[0] == 0xe8 || code[0] == 0xe9 || code[0] == 0xeb ||
	       (code[0] == 0x0f && (code[1] & 0xf0) == 0x80);
}

/* Of the ModRM byte, and what it calls for. */
static size_t address_bytes(const uint8_t *modrm)
{
	unsigned mode = modrm[0] >> 6, has_sib = mode != 3 && (modrm[0] & 7) == RSP;
	bool is_absolute = mode == 0 && (modrm[has_sib] & 7) == RBP;

	return 1 + has_sib + (mode == 1 ? 1U : mode == 2 || is_absolute ? 4U : 0U);
}

static struct instruction decode_form(const struct form *form, unsigned rex, const uint8_t *modrm)
{
	unsigned reg = (*modrm >> 3 & 7U) + (rex & REX_R ? 8 : 0);
	unsigned rm = *modrm >> 6 == 3 ? (*modrm & 7U) + (rex & REX_B ? 8 : 0) : NO_REGISTER;
	bool is_compare = (form->opcode & 0xf8) == 0x80 && form->immediate_bytes && reg % 8 == 7;
	bool is_move = rex & REX_W && (form->opcode == 0x89 || form->opcode == 0x8b);

	return (struct instruction){
		address_bytes(modrm) + form->immediate_bytes,
		form->written == NEITHER || is_compare ? NO_REGISTER
		: form->written == IN_REG              ? reg
						       : rm,
		!is_move                  ? NO_REGISTER
		: form->written == IN_REG ? rm
					  : reg,
	};
}

static struct instruction decode(const uint8_t *code)
{
	const uint8_t *opcode = code + (*code == 0x64); /* %fs: */
	unsigned rex = (*opcode & 0xf0) == 0x40 ? *opcode++ : 0;
	size_t head = (size_t)(opcode - code) + 1;

	if (!memcmp(code, ENDBR64, strlen(ENDBR64)))
		return (struct instruction){ strlen(ENDBR64), NO_REGISTER, NO_REGISTER };
	if (*opcode == 0x25) /* and $constant, %eax */
		return (struct instruction){ head + 4, RAX, NO_REGISTER };
	if ((*opcode & 0xf8) == 0xb8 && !(rex & REX_W)) /* mov $constant */
		return (struct instruction){ head + 4, (*opcode & 7U) + (rex & REX_B ? 8 : 0),
					     NO_REGISTER };
	for (const struct form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if (form->opcode != *opcode)
			continue;

		struct instruction instruction = decode_form(form, rex, opcode + 1);

		instruction.bytes += head;
		return instruction;
	}
	return (struct instruction){};
}

struct probe_place preamble_end(const uint8_t code[PREAMBLE_BYTES], enum probe_need need)
{
	unsigned kept = 1U << RSP | (need == NEEDS_ARGUMENTS ? 1U << RDI | 1U << RSI | 1U << RDX
				     : need == NEEDS_RESULT  ? 1U << RAX
							     : 0);
	unsigned holders = 1U << RDI; /* of the first argument */

	for (size_t at = 0; at + MAX_INSTRUCTION_BYTES < PREAMBLE_BYTES;) {
		if (is_emulated(code + at))
			return (struct probe_place){
				at, saved_words[holders ? __builtin_ctz(holders) : RDI]
			};

		struct instruction instruction = decode(code + at);
		unsigned written = (1U << instruction.written) % (1U << REGISTERS);

		holders =
			holders >> instruction.copied & 1 ? holders | written : holders & ~written;
		if (!instruction.bytes || written & kept || (!holders && need != NEEDS_RESULT))
			break;
		at += instruction.bytes;
	}
	return (struct probe_place){ 0, saved_words[RDI] };
}
