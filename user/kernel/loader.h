/* Gets as many of the BPF programs into the kernel as it will take. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "kernel/builds.h"
#include "kernel/feature.h"
#include "kernel/scope.h"
#include "symbols/symtab.h"

struct load_order {
	struct scope scope;
	struct feature_list features; /* all that there are */
	unsigned uses;                /* those that are wanted */
	size_t ring_bytes;
	uint64_t period_ns;
	bool is_forced; /* even on a kernel that the programs can harm */
	bool is_continuous;
};

/* What became of one program that was wanted. */
struct hook {
	char name[48]; /* of its tracepoint, if it has one */
	bool is_tracepoint;
	const struct feature *feature;
	int refusal; /* 0 or an errno; ENOENT if the kernel has no such tracepoint */
};

/* Zero it to begin. The caller destroys the skeleton and frees the rest. */
struct loading {
	struct ebprof_bpf *bpf;
	enum bpf_build build;
	uint32_t max_threads;         /* that can be followed at once, or 0 if there is no limit */
	struct feature_list features; /* that work */
	VEC(struct hook) hooks;
	struct symtab code; /* where the kernel has put the programs */
	struct error risk;  /* that was taken by force, if its code is not 0 */
};

/*
 * Loads and attaches everything but the sampling program, which belongs on timers, and the uprobes.
 * Fails only if sampling cannot be had, or the kernel is one that they can harm.
 */
int loader_load(struct loading *loading, const struct load_order *order, struct error *err);

/* Why a hook does not work, as a clause. The caller frees it. */
char *hook_complaint(const struct hook *hook);
