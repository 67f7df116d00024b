/* This looks for a few instructions, and where those mislead it errs towards refusing. */
#include "arch/arm64/encoding.h"

#define MAX_CODE_BYTES 4096
#define GO_CHECK_BYTES 32
#define STUB_BYTES     16

#define BRANCH         PATTERN(0xfc000000, 0x14000000)
#define BRANCH_IF      PATTERN(0xff000010, 0x54000000)
#define BRANCH_IF_LS   PATTERN(0xff00001f, 0x54000009)
#define BRANCH_ON_ZERO PATTERN(0x7e000000, 0x34000000)
#define BRANCH_ON_BIT  PATTERN(0x7e000000, 0x36000000)
#define LOAD_LITERAL   PATTERN(0x3b000000, 0x18000000)
#define LOAD_GO_LIMIT  EXACTLY(0xf9400b90)             /* ldr x16, [x28, #16] */
#define LOAD_SLOT      PATTERN(0xffc003ff, 0xf9400211) /* ldr x17, [x16, #offset] */
#define JUMP_TO_SLOT   EXACTLY(0xd61f0220)             /* br x17 */

#define BRANCH_OPCODE 5 /* b */

__asm__(".pushsection .text\n.p2align 2\n.globl arch_probe_specimen\n"
	"arch_probe_specimen: mov x0, x1\nret\n"
	".globl arch_emulated_specimen\narch_emulated_specimen: ret\n.popsection");

/* A Go function compares its stack pointer with a limit, and if it must grow its stack, starts
 * again. */
static size_t past_go_check(struct code_window code)
{
	for (size_t at = 0; matches(instruction_at(code, 0), LOAD_GO_LIMIT) && at < GO_CHECK_BYTES;
	     at += INSTRUCTION_BYTES)
		if (matches(instruction_at(code, at), BRANCH_IF_LS))
			return at + INSTRUCTION_BYTES;
	return 0;
}

/* In instructions; 0 if it is no branch. */
static uint64_t branch_distance(uint32_t instruction)
{
	if (matches(instruction, BRANCH))
		return signed_field(instruction, 0, 26);
	if (matches(instruction, BRANCH_IF) || matches(instruction, BRANCH_ON_ZERO))
		return signed_field(instruction, 5, 19);
	return matches(instruction, BRANCH_ON_BIT) ? signed_field(instruction, 5, 14) : 0;
}

static bool jumps_to_start(struct code_window code)
{
	for (size_t at = INSTRUCTION_BYTES; at < code.size; at += INSTRUCTION_BYTES)
		if (at + branch_distance(instruction_at(code, at)) * INSTRUCTION_BYTES == 0)
			return true;
	return false;
}

uint64_t arch_probe_offset(int fd, uint64_t offset, uint64_t size_bytes, const char **obstacle)
{
	uint8_t bytes[MAX_CODE_BYTES];
	ssize_t size = pread(fd, bytes, MIN(size_bytes, sizeof(bytes)), (off_t)offset);
	struct code_window code = { bytes, .size = (size_t)MAX(size, 0) };
	size_t skipped = past_go_check(code);

	if (size <= 0)
		*obstacle = "cannot be read from its file";
	else if (matches(instruction_at(code, skipped), LOAD_LITERAL)) /* CVE-2024-50099 */
		*obstacle = "begins with a load that can crash the kernel under a probe";
	else if (!skipped && jumps_to_start(code))
		*obstacle =
			"loops back to its first instruction, so a probe cannot tell its calls from its turns";
	else
		return offset + skipped;
	return 0;
}

bool arch_is_thunk(int fd, uint64_t offset)
{
	uint32_t first = 0;

	return pread(fd, &first, sizeof(first), (off_t)offset) > 0 && first >> 26 == BRANCH_OPCODE;
}

/* No search is made for a cheaper place. The first argument is the first register to be saved. */
struct probe_place arch_cheap_probe(int fd, uint64_t offset, enum probe_need need)
{
	const char *obstacle;

	(void)need;
	return (struct probe_place){ .offset = arch_probe_offset(fd, offset, sizeof(uint32_t),
								 &obstacle) };
}

uint64_t arch_stub_slot(const uint8_t *code, size_t size, uint64_t address)
{
	const struct code_window stub = { code, .size = size };
	uint32_t first = instruction_at(stub, 0), second = instruction_at(stub, INSTRUCTION_BYTES);

	if (address % INSTRUCTION_BYTES || !matches(first, ADRP) || !matches(second, LOAD_SLOT))
		return 0;
	return page_of(first, address) + immediate_of(second) * WORD_BYTES;
}

/* A stub that is a landing pad, or that checks a signature, is longer. Each has one jump. */
size_t arch_stub_bytes(const uint8_t *section, size_t size, uint64_t stated_bytes)
{
	const struct code_window code = { section, .size = size };
	size_t first = 0;

	(void)stated_bytes;
	for (size_t at = 0; at < size; at += INSTRUCTION_BYTES) {
		if (!matches(instruction_at(code, at), JUMP_TO_SLOT))
			continue;
		if (first)
			return MAX(at - first, STUB_BYTES);
		first = at;
	}
	return MAX(size, STUB_BYTES);
}
