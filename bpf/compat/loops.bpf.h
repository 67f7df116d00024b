/*
 * Loops that the verifier reads once, and not once for each turn.
 *
 * DEFINE_LOOP(step, type) follows a function `bool step(type *state)`, which returns true to stop.
 * LOOP_STATE(type, state) declares a pointer to room for its state, which lasts to the end of the
 * block, and may be NULL. run_loop(turns, step, state) calls the step at most that many times. The
 * state is whole words, all of them set. In the legacy build a pointer in it becomes a plain
 * number, which cannot be followed.
 */
#pragma once

#include "bpf/compat/build.bpf.h"

#ifndef LEGACY_BPF

#define DEFINE_LOOP(step, type)                                                                    \
	static long step##_turn(__u32 turn, type *state)                                           \
	{                                                                                          \
		return step(state);                                                                \
	}
#define LOOP_STATE(type, state)      type state##_room, *(state) = &state##_room
#define run_loop(turns, step, state) ((void)bpf_loop(turns, step##_turn, state, 0))

#else

/*
 * Before Linux 5.17 there is no bpf_loop. A global function is also read only once, so a short loop
 * calls one that holds another short loop. Before 5.12 it can take no pointer, so the state is in a
 * map. That also spares the stack, of which a program and all that it calls may use only 512 bytes.
 */
#define LOOP_STATE_WORDS 16
#define TURNS_IN_A_BATCH 128
#define MAX_TURNS        8192

/* A loop may be within another, or in a program that has interrupted one. */
#define MAX_NESTED_LOOPS 8

struct loop_states {
	__u64 depth;
	__u64 words[MAX_NESTED_LOOPS][LOOP_STATE_WORDS];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct loop_states);
} loop_states SEC(".maps") __weak;

/* The innermost state, once that many have been added. */
static __always_inline void *loop_state_after(__s64 change)
{
	struct loop_states *states = bpf_map_lookup_elem(&loop_states, &(__u32){ 0 });

	if (!states)
		return NULL;
	barrier();
	if (change)
		states->depth += change;
	barrier();
	return states->words[states->depth % MAX_NESTED_LOOPS];
}

static __always_inline void end_loop_state(void *state)
{
	loop_state_after(-1);
}

#define LOOP_STATE(type, state)                                                                    \
	type *(state) __attribute__((cleanup(end_loop_state))) = loop_state_after(1)
#define DEFINE_LOOP(step, type)                                                                    \
	_Static_assert(sizeof(type) <= LOOP_STATE_WORDS * sizeof(__u64), "the state fits");        \
	__weak int step##_turn(void)                                                               \
	{                                                                                          \
		type *state = loop_state_after(0);                                                 \
		return !state || step(state);                                                      \
	}                                                                                          \
	DEFINE_TURNS(step##_batch, step##_turn(), 1, TURNS_IN_A_BATCH)                             \
	DEFINE_TURNS(step##_batches, step##_batch(most - done), TURNS_IN_A_BATCH, MAX_TURNS)
#define DEFINE_TURNS(name, call, stride, limit)                                                    \
	__weak int name(__u64 most)                                                                \
	{                                                                                          \
		for (__u64 done = 0; done < (limit) && done < most; done += (stride))              \
			if (call)                                                                  \
				return true;                                                       \
		return false;                                                                      \
	}
#define run_loop(turns, step, state)                                                               \
	({                                                                                         \
		_Static_assert((turns) <= MAX_TURNS, "the loop is long enough");                   \
		(turns) <= TURNS_IN_A_BATCH ? step##_batch(turns) : step##_batches(turns);         \
	})

#endif

/*
 * Hides a value from the verifier. Before Linux 6.7 it took a callback to run just once, and
 * removed the branches, in the callback or after it, that the first turn's values rule out.
 */
static __always_inline __u64 opaque(const __u64 *value)
{
	__u64 copy;

	bpf_probe_read_kernel(&copy, sizeof(copy), value);
	return copy;
}

/*
 * The same for a LOOP_STATE, in place. The verifier reads all that follows once for each set of
 * constants that the state may hold. In the legacy build it is in a map, whose values are never
 * known.
 */
static __always_inline void make_opaque(void *state, __u32 size)
{
#ifndef LEGACY_BPF
	bpf_probe_read_kernel(state, size, state);
#endif
}

/* A pointer as a plain number, which is all that a global function can be given. */
static __always_inline __u64 address_of(const void *pointer)
{
	__u64 address = (__u64)pointer;

	return opaque(&address);
}
