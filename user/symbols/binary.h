/*
 * An ELF program or library. All that is needed is read when it is opened, and never mapped: the
 * file may then be deleted, rewritten or unmounted.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/error.h"

struct binary;

/* The texts belong to the binary. */
struct function_info {
	const char *name; /* "" if no symbol covers the address */
	const char *file; /* the source file of a local symbol, or "" */
	uint64_t start;
	uint64_t size_bytes; /* 0 if nothing says where the function begins and ends */
};

/* The descriptor is not used after the call. */
struct binary *binary_open(int fd, struct error *err);

/* The kernel's vDSO, which is the same in every 64-bit process. */
struct binary *binary_open_vdso(struct error *err);

/* Hexadecimal, or "". */
const char *binary_build_id(const struct binary *binary);
bool binary_is_program(const struct binary *binary);

/* The link-time address of the byte at an offset in the file. */
bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address);

struct function_info binary_function_at(const struct binary *binary, uint64_t address);

/* The call-frame information for an address, or NULL. The caller frees it. */
Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address);

void binary_free(struct binary *binary);
DEFINE_CLEANUP(binary)
