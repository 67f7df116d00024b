/* The BPF programs in the kernel. They go when this object or the process does. */
#pragma once

#include "kernel/loader.h"
#include "kernel/sleepers.h"
#include "symbols/symtab.h"

struct bpf_program;
struct programs;

/* As loader_load. */
struct programs *programs_load(const struct load_order *order, struct error *err);

/* Which of them work. */
const struct loading *programs_loading(const struct programs *programs);

/* Starts following the target's threads, and calls `added` for each. */
int programs_enrol(struct programs *programs,
		   void (*added)(void *context, const struct wire_thread *thread), void *context,
		   struct error *err);

/* Nothing is recorded outside the window. At first it lies in the far future. */
void programs_set_window(struct programs *programs, struct wire_window window);

/* Has every thread's totals sent through the ring. */
void programs_list_totals(struct programs *programs);

/* These go by the names in bpf/. With `programs` NULL, as without BPF, they give nothing. */
bool programs_have(const struct programs *programs, const struct feature *feature);
struct bpf_program *programs_find(const struct programs *programs, const char *name);
int programs_map_fd(const struct programs *programs, const char *name);

/* For their global variables and their iterators' links; see the generated ebprof.skel.h. */
struct ebprof_bpf *programs_skeleton(const struct programs *programs);

/* NULL unless it is the legacy build, which needs help with their stacks. */
struct sleepers *programs_sleepers(const struct programs *programs);

struct wire_losses programs_losses(const struct programs *programs);

void programs_free(struct programs *programs);
DEFINE_CLEANUP(programs)
