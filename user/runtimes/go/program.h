/* Go's own table names its functions and gives the size of each frame, even in a stripped program.
 */
#pragma once

#include <libelf.h>

#include "runtimes/go/gopclntab.h"
#include "symbols/extension.h"

#define GO_LANGUAGE "Go"

struct go_program {
	struct extension extension;
	struct gopclntab table;
	bool has_cgo;
	uint64_t thread_local_bytes;
};

struct extension *go_detect(Elf *elf);
