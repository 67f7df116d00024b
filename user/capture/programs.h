/* The BPF programs in the kernel. They go when this object or the process does. */
#pragma once

#include "capture/loader.h"
#include "capture/tables.h"
#include "symbols/symtab.h"

struct programs;

/* As loader_load. */
struct programs *programs_load(const struct target *target, const struct load_order *order,
			       struct error *err);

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

/* Has the stacks of waiting threads sent. Returns false if it ran out of room before the last. */
bool programs_catch_waits(struct programs *programs, struct wire_catch order);
/* False if every wait in progress is known to have its stack. */
bool programs_need_catch(const struct programs *programs);

/* The totals of work up to now. */
struct wire_work programs_work(struct programs *programs);

/* The program that counts a call as a unit of work, for uprobes. */
struct bpf_program *programs_work_call(const struct programs *programs);

/* The one that counts calls by their callers, and what it has seen, by its cookie. */
struct bpf_program *programs_call(const struct programs *programs);
const struct wire_probe *programs_probes(const struct programs *programs);
/* Whether the target may have run where a probe that is set for one process does not reach. */
bool programs_has_left_probes(const struct programs *programs);

/* Fills and seals a table with where their code lies, if the kernel will say. */
void programs_list_code(const struct programs *programs, struct symtab *code);

struct tables programs_tables(const struct programs *programs);
int programs_sample_fd(const struct programs *programs);
int programs_ring_fd(const struct programs *programs);
struct wire_losses programs_losses(const struct programs *programs);

void programs_free(struct programs *programs);
DEFINE_CLEANUP(programs)
