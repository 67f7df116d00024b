/* This looks for a few byte patterns, and where those mislead it errs towards refusing. */
#include "arch/x86_64/preamble.h"

#define MAX_CODE_BYTES 4096
#define GO_CHECK_BYTES 16

#define STUB_BYTES       16
#define SHORT_STUB_BYTES 8
#define JUMP_BYTES       6

__asm__(".pushsection .text\n.globl arch_probe_specimen\n"
	"arch_probe_specimen: mov %rdi, %rax\nret\n"
	".globl arch_emulated_specimen\narch_emulated_specimen: push %rbx\npop %rbx\nret\n.popsection");

static bool begins(const uint8_t *code, const char *bytes)
{
	return memcmp(code, bytes, strlen(bytes)) == 0;
}

/*
 * A Go function compares its stack pointer with a limit, and if it must grow its stack, starts
 * again.
 */
static size_t past_go_check(const uint8_t *code)
{
	const uint8_t *check = memmem(code, GO_CHECK_BYTES, "\x3b\x66\x10", 3);

	if (!check || check == code || (check[-1] != 0x49 && check[-1] != 0x4d))
		return 0;
	/* Only these may come first: lea r12, [rsp - disp8] and lea r12, [rsp - disp32]. */
	if (check != code + 1 && !(check == code + 6 && begins(code, "\x4c\x8d\x64\x24")) &&
	    !(check == code + 9 && begins(code, "\x4c\x8d\xa4\x24")))
		return 0;
	if (check[3] == 0x76)
		return (size_t)(check + 5 - code);
	return begins(check + 3, "\x0f\x86") ? (size_t)(check + 9 - code) : 0;
}

/* No loop can begin with endbr64, a push or the making of a frame. */
static bool has_prologue(const uint8_t *code)
{
	return begins(code, ENDBR64) || (code[code[0] == 0x41] & 0xf8) == 0x50 ||
	       begins(code, "\x48\x83\xec") || begins(code, "\x48\x81\xec");
}

static bool jumps_to_start(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at + 2 <= size; at++) {
		bool is_short = code[at] == 0xeb || (code[at] & 0xf0) == 0x70;
		bool is_near = code[at] == 0xe9 ||
			       (at && code[at - 1] == 0x0f && (code[at] & 0xf0) == 0x80);
		int32_t distance;

		memcpy(&distance, code + at + 1, sizeof(distance));
		if ((is_short && (int8_t)distance == -(int32_t)(at + 2)) ||
		    (is_near && distance == -(int32_t)(at + 5)))
			return true;
	}
	return false;
}

/*
 * The kernel looks at the opcode of a probed instruction and not at its VEX, EVEX or like prefix.
 * It then skips a vector instruction that it takes for a branch or a nop, and so corrupts the
 * target.
 */
static bool is_misread(const uint8_t *code)
{
	const uint8_t *prefix = code + strspn((const char *)code, "\x26\x2e\x36\x3e\x64\x65\x67");
	size_t prefix_bytes = *prefix == 0xc5 || *prefix == 0xd5   ? 2
			      : *prefix == 0xc4 || *prefix == 0x8f ? 3
			      : *prefix == 0x62                    ? 4
								   : 0;
	uint8_t opcode = prefix[prefix_bytes];

	return prefix_bytes &&
	       ((opcode & 0xf0) == 0x70 ||
		(opcode && strchr("\x0f\x90\x9a\x9d\xc2\xc3\xca\xcb\xe8\xe9\xea\xeb\xff", opcode)));
}

uint64_t arch_probe_offset(int fd, uint64_t offset, uint64_t size_bytes, const char **obstacle)
{
	uint8_t code[MAX_CODE_BYTES + sizeof(uint64_t)] = {};
	ssize_t size = pread(fd, code, MIN(size_bytes, MAX_CODE_BYTES), (off_t)offset);
	size_t skipped = past_go_check(code);

	if (size <= 0)
		*obstacle = "cannot be read from its file";
	else if (is_misread(code + skipped))
		*obstacle =
			"begins with a vector instruction that the kernel would run wrongly under a probe";
	else if (!skipped && !has_prologue(code) && jumps_to_start(code, (size_t)size))
		*obstacle =
			"loops back to its first instruction, so a probe cannot tell its calls from its turns";
	else
		return offset + skipped;
	return 0;
}

bool arch_is_thunk(int fd, uint64_t offset)
{
	uint8_t code[sizeof(uint64_t)] = {};

	if (pread(fd, code, sizeof(code) - 1, (off_t)offset) <= 0)
		return false;

	const uint8_t *first = code + (begins(code, ENDBR64) ? strlen(ENDBR64) : 0);

	return *first == 0xe9 || *first == 0xeb;
}

struct probe_place arch_cheap_probe(int fd, uint64_t offset, enum probe_need need)
{
	uint8_t code[PREAMBLE_BYTES] = {};

	if (pread(fd, code, sizeof(code) - 1, (off_t)offset) <= 0 || is_misread(code))
		return (struct probe_place){};

	struct probe_place place = preamble_end(code, need);

	place.offset += offset;
	return place;
}

/* That is `jmp *slot(%rip)`. */
uint64_t arch_stub_slot(const uint8_t *code, size_t size, uint64_t address)
{
	int32_t distance;

	if (size < JUMP_BYTES || !begins(code, "\xff\x25"))
		return 0;
	memcpy(&distance, code + 2, sizeof(distance));
	return address + JUMP_BYTES + (uint64_t)distance;
}

/* Not every linker states the size. A short stub is a bare jump, and so is the one after it. */
size_t arch_stub_bytes(const uint8_t *section, size_t size, uint64_t stated_bytes)
{
	bool is_short = stated_bytes == SHORT_STUB_BYTES || size % STUB_BYTES ||
			(size && begins(section, "\xff\x25") &&
			 begins(section + SHORT_STUB_BYTES, "\xff\x25"));

	return is_short ? SHORT_STUB_BYTES : STUB_BYTES;
}
