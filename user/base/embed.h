#pragma once

/*
 * Defines `name` as the text of a source file, with a NUL after it. The path is from the top of the
 * checkout, and the Makefile must know that the object depends on it.
 */
#define EMBED_TEXT(name, path)                                                                     \
	extern const char name[];                                                                  \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")
