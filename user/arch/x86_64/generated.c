/* This is no disassembler. It knows the few instructions with which frames are made and left. */
#include "arch/generated.h"

#include "base/cursor.h"

#include "base/cursor.h"

struct instruction {
	const char *opcode;
	size_t opcode_bytes, operand_bytes;
};

/* clang-format off */
#define INSTRUCTION(opcode, operand_bytes) { opcode, sizeof(opcode) - 1, operand_bytes }
/* clang-format on */

static const struct instruction push_rbp = INSTRUCTION("\x55", 0), pop_rbp = INSTRUCTION("\x5d", 0),
				ret = INSTRUCTION("\xc3", 0),
				set_rbp = INSTRUCTION("\x48\x8b\xec", 0),
				enter = INSTRUCTION("\x55\x48\x8b\xec", 0),
				stack_bang = INSTRUCTION("\x89\x84\x24", 4),
				call_near = INSTRUCTION("\xe8", 4),
				load_r10 = INSTRUCTION("\x49\xba", 8),
				call_r10 = INSTRUCTION("\x41\xff\xd2", 0);
static const struct instruction grow_stack[] = { INSTRUCTION("\x48\x83\xec", 1),
						 INSTRUCTION("\x48\x81\xec", 4) },
				save_rbp[] = { INSTRUCTION("\x48\x89\x6c\x24", 1),
					       INSTRUCTION("\x48\x89\xac\x24", 4) };

/* These leave the stack alone, and may come just before a return or a prologue's first push. */
static const struct instruction checks[] = {
	INSTRUCTION("\x49\x3b\xa7", 4),     /* cmp rsp, [r15 + disp32] */
	INSTRUCTION("\x49\x3b\x67", 1),     /* cmp rsp, [r15 + disp8] */
	INSTRUCTION("\x49\x81\x7f\x08", 4), /* cmp qword [r15 + 8], imm32 */
	INSTRUCTION("\x49\x83\x7f\x08", 1), /* cmp qword [r15 + 8], imm8 */
	INSTRUCTION("\x0f\x87", 4),         /* ja */
	INSTRUCTION("\x0f\x85", 4),         /* jne */
	INSTRUCTION("\x4d\x8b\x97", 4),     /* mov r10, [r15 + disp32] */
	INSTRUCTION("\x4d\x8b\x57", 1),     /* mov r10, [r15 + disp8] */
	INSTRUCTION("\x49\xba", 8),         /* mov r10, imm64 */
	INSTRUCTION("\x85\x05", 4),         /* test [rip + disp32], eax */
	INSTRUCTION("\x41\x85\x02", 0),     /* test [r10], eax */
	INSTRUCTION("\xc5\xf8\x77", 0),     /* vzeroupper */
	INSTRUCTION("\x89\x84\x24", 4),     /* mov [rsp + disp32], eax */
};

static size_t length_of(struct instruction instruction)
{
	return instruction.opcode_bytes + instruction.operand_bytes;
}

static bool is_at(struct code_window code, size_t at, struct instruction instruction)
{
	return at <= code.size && length_of(instruction) <= code.size - at &&
	       memcmp(code.bytes + at, instruction.opcode, instruction.opcode_bytes) == 0;
}

static bool ends_at(struct code_window code, size_t at, struct instruction instruction)
{
	return is_at(code, at - length_of(instruction), instruction);
}

static const struct instruction *one_at(struct code_window code, size_t at,
					const struct instruction *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_at(code, at, list[i]))
			return &list[i];
	return NULL;
}

#define ONE_AT(code, at, list) one_at(code, at, list, ARRAY_SIZE(list))

static uint64_t operand_at(struct code_window code, size_t at, struct instruction instruction)
{
	struct cursor in =
		cursor_over(code.bytes + at + instruction.opcode_bytes, instruction.operand_bytes);

	return cursor_fixed(&in, instruction.operand_bytes);
}

enum frame_state arch_frame_state(struct code_window code, int64_t prologue_bytes)
{
	size_t at = code.at;

	for (const struct instruction *check; (check = ONE_AT(code, at, checks));)
		at += length_of(*check);
	if (is_at(code, at, ret) ||
	    (is_at(code, at, push_rbp) && (prologue_bytes >= 0 || ends_at(code, at, stack_bang))))
		return FRAME_EMPTY;
	if (is_at(code, at, pop_rbp))
		return FRAME_ONLY_POINTER;
	if ((is_at(code, at, set_rbp) || ONE_AT(code, at, grow_stack)) &&
	    (ends_at(code, at, push_rbp) || ends_at(code, at, enter)))
		return FRAME_ONLY_POINTER;
	if (prologue_bytes < 0)
		return FRAME_WHOLE;
	if (ONE_AT(code, at, save_rbp))
		return FRAME_UNSAVED;
	for (size_t back = 1; back <= MIN((size_t)prologue_bytes, code.at); back++)
		if (ONE_AT(code, code.at - back, grow_stack))
			return FRAME_WHOLE;
	return FRAME_EMPTY;
}

uint64_t arch_call_target(struct code_window code, uint64_t address)
{
	size_t call = code.at - length_of(call_r10);

	if (is_at(code, call, call_r10) && ends_at(code, call, load_r10))
		return operand_at(code, call - length_of(load_r10), load_r10);
	if (!ends_at(code, code.at, call_near))
		return 0;
	return address +
	       (uint64_t)(int32_t)operand_at(code, code.at - length_of(call_near), call_near);
}

uint64_t arch_trampoline_target(struct code_window code)
{
	(void)code;
	return 0;
}

uint64_t arch_pushed_for_call(struct code_window code)
{
	(void)code;
	return 0;
}

size_t arch_frame_pointer_set_at(struct code_window code)
{
	for (size_t at = code.at; at < code.size; at++)
		if (is_at(code, at, enter))
			return at + length_of(enter);
	return 0;
}

uint64_t arch_stack_switch_offset(struct code_window code)
{
	static const struct instruction load_rsp = INSTRUCTION("\x49\x8b\xa7", 4); /* from r15 */

	for (size_t at = code.at; at < code.size; at++)
		if (is_at(code, at, load_rsp))
			return operand_at(code, at, load_rsp);
	return 0;
}

/* Room that was made just before, and then up to a few pushes. */
size_t arch_spilled_words(struct code_window code, uint64_t words[ARCH_MAX_SPILLS])
{
	size_t count = 0;

	for (size_t at = code.at; at-- && count < ARCH_MAX_SPILLS / 2;) {
		const struct instruction *growth = ONE_AT(code, at, grow_stack);

		if (growth)
			words[count++] = operand_at(code, at, *growth) / WORD_BYTES;
	}
	for (uint64_t pushes = 1; pushes <= ARCH_MAX_SPILLS / 2; pushes++)
		words[count++] = pushes;
	return count;
}

bool arch_flag_getter(struct code_window code, struct flag_path *path)
{
	/* mov N(%rax),%rax, and then a load of a byte or of four from there, and a shift. */
	static const char load_pointer[] = "\x48\x8b\x80", load_byte[] = "\x0f\xb6\x40",
			  load_four[] = "\x8b\x40", shift_byte[] = "\xc0\xe8",
			  shift_four[] = "\xc1\xe8";
	const uint8_t *at = code.at < code.size ? memmem(code.bytes + code.at, code.size - code.at,
							 load_pointer, strlen(load_pointer))
						: NULL;
	struct cursor in = cursor_over(at, at ? (size_t)(code.bytes + code.size - at) : 0);

	cursor_bytes(&in, strlen(load_pointer));
	path->pointer_at = cursor_fixed(&in, sizeof(uint32_t));
	if (!cursor_skip_text(&in, load_byte) && !cursor_skip_text(&in, load_four))
		return false;
	path->bit = cursor_fixed(&in, 1) * CHAR_BIT;
	if (!cursor_skip_text(&in, shift_byte) && !cursor_skip_text(&in, shift_four))
		return false;
	path->bit += cursor_fixed(&in, 1);
	return !in.failed;
}
