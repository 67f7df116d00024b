/*
 * An ELF program or library. All that is needed is read when it is opened, and never mapped: the
 * file may then be deleted, rewritten or unmounted.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/error.h"
#include "symbols/debug_file.h"
#include "symbols/extension.h"

struct binary;

/*
 * Lets runtimes look into a 64-bit binary as it is opened, and call binary_extend. What they read
 * through `elf` does not outlast the call.
 */
struct binary_inspector {
	void (*look)(void *context, struct binary *binary, Elf *elf);
	void *context;
};

/*
 * The descriptor is not used after the call. With no search, DWARF and debug files are ignored. The
 * inspector may be NULL.
 */
struct binary *binary_open(int fd, const struct debug_search *search,
			   const struct binary_inspector *inspect, struct error *err);

/* The kernel's vDSO, which is the same in every 64-bit process. */
struct binary *binary_open_vdso(struct error *err);

/* Hexadecimal, or "". */
const char *binary_build_id(const struct binary *binary);
bool binary_is_program(const struct binary *binary);
/* Whether the address is in the few instructions that a process begins with. */
bool binary_starts_at(const struct binary *binary, uint64_t address);

/* The link-time address of the byte at an offset in the file. */
bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address);

struct function_info binary_function_at(const struct binary *binary, uint64_t address);

/*
 * If the function that starts there is several that were folded into one, all their symbols as one
 * name; otherwise NULL. The caller frees it.
 */
char *binary_folded_name(const struct binary *binary, uint64_t start);

struct function_entry {
	const char *symbol;
	uint64_t offset; /* of its first byte in the file */
	uint64_t size_bytes;
	bool is_resolver; /* of an indirect function */
};

typedef void function_visitor(void *context, const struct function_entry *function);

/*
 * Visits each function. A symbol that
 * nothing else confirms to begin a function is left out: it may label data, which a probe would
 * corrupt.
 */
void binary_each_function(const struct binary *binary, function_visitor *visit, void *context);

/* The call-frame information for an address, or NULL. The caller frees it. */
Dwarf_Frame *binary_frame_at(struct binary *binary, uint64_t address);

/* Whether nothing says what or where its functions are: its sections are missing or malformed. */
bool binary_is_mute(const struct binary *binary);

void binary_extend(struct binary *binary, struct extension *extension);
/* NULL if it has none for that language. */
const struct extension *binary_extension(const struct binary *binary, const char *language);

/* For code that has no call-frame information: what a runtime's table says of it. */
bool binary_fixed_frame_at(const struct binary *binary, uint64_t address,
			   struct fixed_frame *frame);

/* What a runtime says that the code is for, or NULL. */
const struct activity *binary_activity_at(struct binary *binary, uint64_t address);

/* The arguments for source_open. Both are -1 if there is no DWARF. */
struct dwarf_files {
	int fd, shared_fd;
};

/* Hands them over, once. */
struct dwarf_files binary_take_dwarf(struct binary *binary);

void binary_free(struct binary *binary);
DEFINE_CLEANUP(binary)
