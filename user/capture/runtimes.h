#pragma once

#include "capture/modules.h"

/*
 * If the mapping's module is CPython or a Go program, tells BPF, through its map of runtimes, that
 * the process runs it.
 */
void runtime_announce(int map_fd, struct writer *writer, pid_t tgid, const struct mapping *mapping);
