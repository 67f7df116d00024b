/*
 * x86-64 only. It looks for a few byte patterns, and where those mislead it errs towards refusing.
 */
#include "symbols/entries.h"

#define MAX_CODE_BYTES 4096
#define GO_CHECK_BYTES 16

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
	return begins(code, "\xf3\x0f\x1e\xfa") || (code[code[0] == 0x41] & 0xf8) == 0x50 ||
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

uint64_t entry_offset(int fd, uint64_t offset, uint64_t size_bytes)
{
	uint8_t code[MAX_CODE_BYTES + sizeof(int32_t)] = {};
	ssize_t size = pread(fd, code, MIN(size_bytes, MAX_CODE_BYTES), (off_t)offset);

	if (size <= 0)
		return 0;
	if (past_go_check(code))
		return offset + past_go_check(code);
	return has_prologue(code) || !jumps_to_start(code, (size_t)size) ? offset : 0;
}
