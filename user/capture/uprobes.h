/*
 * Runs a BPF program at each entry to a function. A probe is set in one process only, so others
 * that use the same file pay nothing. It goes when this object or the recorder does.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct bpf_program;
struct uprobes;

/* The name is the symbol, or the function as a report shows it, with or without its parameters. */
struct uprobes *uprobes_new(const char *name, struct bpf_program *program);

/* Sets probes in whichever of the process's files have the function and have none yet. */
void uprobes_visit(struct uprobes *uprobes, pid_t tgid);

size_t uprobes_count(const struct uprobes *uprobes);

/* Fails, with the reason, if no probe is set. */
int uprobes_check(const struct uprobes *uprobes, struct error *err);

void uprobes_free(struct uprobes *uprobes);
