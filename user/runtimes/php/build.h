/* Recognises PHP in a program or library, and knows where each version keeps things. */
#pragma once

#include "bpf/runtimes/php.h"
#include "symbols/extension.h"
#include "symbols/lookup.h"

#define PHP_LANGUAGE "PHP"

/* The addresses in it are link-time. */
struct php_build {
	struct extension extension;
	struct wire_php layout; /* zeros for a version that is unknown */
	struct range interpreter;
};

struct extension *php_detect(Elf *elf);
