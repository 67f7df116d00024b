#pragma once

#include <stdint.h>

#include "bpf/wire.h"

/* Says for each system call what a thread that blocks in it is waiting for. */
void syscall_waits_fill(uint8_t table[WIRE_SYSCALLS]);
