/* What crosses between BPF and user space about PHP. */
#pragma once

#include "bpf/wire.h"

/* In every version's zend_string. */
#define PHP_STRING_LENGTH 16
#define PHP_STRING_DATA   24

/* Where PHP keeps things. The offsets are in a zend_function, in bytes. */
struct wire_php {
	__u64 current_frame; /* the address of the pointer to it */
	__u8 instruction_count, instructions, file, first_line;
	__u8 handler; /* of a function that is written in C */
};

#define WIRE_MAX_PHP_FRAMES     1024
#define WIRE_MAX_PHP_BYTES      (192 * 1024)
#define WIRE_MAX_PHP_TEXT_BYTES 256

enum wire_php_text {
	PHP_NAME,
	PHP_CLASS,
	PHP_FILE,
	PHP_TEXTS,
};

enum wire_php_flags {
	PHP_IS_INTERNAL = 1 << 0,
	PHP_IS_ENTRY = 1 << 1, /* the first that one call of execute_ex runs */
	PHP_IS_DELEGATING =
		1 << 2, /* a generator in `yield from`; a row of them comes outermost first */
};

/*
 * They follow a struct wire_frames, innermost first. Each is followed by the last bytes of its
 * texts, and each of those by enough to make whole words.
 */
struct wire_php_frame {
	__u64 strings[PHP_TEXTS]; /* 0 for those that it lacks */
	__u64 handler;
	__u32 first_line, line;
	__u16 sizes[PHP_TEXTS]; /* 0 for one that could not be read */
	__u16 flags;
};

static inline __u64 php_padded(__u64 size)
{
	return (size + sizeof(__u64) - 1) & -sizeof(__u64);
}
