/* The few moves and comparisons that come before an instruction that the kernel emulates. */
#pragma once

#include "arch/arch.h"

#define PREAMBLE_BYTES 96
#define ENDBR64        "\xf3\x0f\x1e\xfa"

/* The offset is from the start of the code, and is 0 unless every instruction on the way is known.
 */
struct probe_place preamble_end(const uint8_t code[PREAMBLE_BYTES], enum probe_need need);
