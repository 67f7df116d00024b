/* The BPF programs' links, maps and global variables, in the struct that bpftool generates. */
#pragma once

#include "bpf/sources/heap.h"
#include "ebprof.skel.h"
