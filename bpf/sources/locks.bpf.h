/*
 * The queues of threads that wait on futexes. Whoever wakes one of them is letting go of the lock,
 * and is charged with what all of them have waited since the release before. Charging a whole wait
 * to its waker would instead blame the last holder for all the earlier ones.
 *
 * The recorder tells locks from conditions afterwards, by the stacks of those who waited.
 */
#pragma once

#include "bpf/arch/arch.bpf.h"
#include "bpf/runtimes/runtimes.bpf.h"
#include "bpf/sources/cpus.bpf.h"

#define QUEUE_SLOT_BITS 13
#define QUEUE_PROBES    4
#define WAITER_BITS     16
#define CONTENDED_MUTEX 2
/* A queue that has been empty for so long may be of another lock at the same address. */
#define QUEUE_MEMORY_NS 1000000000
/* A release that caused less waiting than this is drawn in proportion, and then stands for this. */
#define RELEASE_GRAIN_NS 250000
/* How long a thread that has timed out runs before it has the GIL, or waits again. */
#define CLAIM_NS 500000

/*
 * No lock guards a queue, so all that must agree is in one word, which is only added to. Its low
 * bits count the waiters. The rest, plus the time now for each waiter, is the uncharged waiting.
 */
struct lock_queue {
	__u64 key;
	__u64 word;
	__u64 left_ns; /* when a waiter last left */
	__u64 has_claimant;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << QUEUE_SLOT_BITS);
	__type(key, __u32);
	__type(value, struct lock_queue);
} lock_queues SEC(".maps") __weak;

static __always_inline struct lock_queue *queue_numbered(__u32 slot)
{
	return bpf_map_lookup_elem(&lock_queues, &slot);
}

static __always_inline __u16 waiters_in(__u64 word)
{
	return (__u16)word;
}

/* The lock's queue, or else an empty one. Returns its slot plus one, or 0 if there is no room. */
__weak __u32 find_queue(__u64 key, __u64 now_ns)
{
	__u32 first = key * HASH_MULTIPLIER >> (64 - QUEUE_SLOT_BITS), vacant = 0;

	for (__u32 i = 0; i < QUEUE_PROBES; i++) {
		const struct lock_queue *queue = queue_numbered(first ^ i);

		if (!queue)
			return 0;

		bool is_empty = !waiters_in(queue->word);

		if (queue->key == key && !(is_empty && now_ns > queue->left_ns + QUEUE_MEMORY_NS))
			return (first ^ i) + 1;
		if (is_empty && (!vacant || queue->key == key))
			vacant = (first ^ i) + 1;
	}

	struct lock_queue *queue = queue_numbered(vacant - 1);

	if (!queue)
		return 0;
	queue->key = key;
	queue->has_claimant = false;
	/* What is left is the time of waits that ran out. A waiter that came just now stays. */
	__u64 word = *(volatile __u64 *)&queue->word;

	if (!waiters_in(word))
		atomic_add(&queue->word, -word);
	return vacant;
}

/*
 * The futex on which a thread in the state `lock` waits, or 0. A condition of glibc's takes turns
 * between two neighbours, and its rwlock has one for readers and one for writers.
 */
static __always_inline __u64 futex_of(const struct thread *thread, const struct pt_regs *regs)
{
	__u64 call = SYSCALL_NUMBER(regs);

	return (call == SYS_FUTEX || call == SYS_RESTART) && !thread->kernel_lock
		       ? SYSCALL_ARG1(regs) & -sizeof(__u64)
		       : 0;
}

/* Returns the waiting that no release has been charged with yet, and counts it as charged. */
static __always_inline __u64 take_charge(struct lock_queue *queue, __u64 now_ns)
{
	__u64 word = *(volatile __u64 *)&queue->word, waiters = waiters_in(word);
	__s64 charge = (__s64)(word - waiters + (waiters * now_ns << WAITER_BITS));

	queue->has_claimant = false;
	if (charge <= 0) /* another release took it at the same moment */
		return 0;
	atomic_add(&queue->word, -charge);
	return charge >> WAITER_BITS;
}

/* Returns the waiting that the release stands for, or 0 if it is not drawn. */
__weak __u64 draw_release(__u64 caused_ns, __u64 now_ns)
{
	struct cpu *cpu = cpu_numbered(bpf_get_smp_processor_id());
	__u32 thinning = 0;

	if (!cpu)
		return 0;

	__u64 grain_ns = (__u64)RELEASE_GRAIN_NS
			 << sampling_shift(&cpu->release_budget, settings.cpu_stack_step, now_ns);

	if (caused_ns < grain_ns && random_id() % grain_ns >= caused_ns)
		return 0;
	if (!is_sampled(&thinning))
		return 0;
	cpu->release_budget.count++;
	return (caused_ns > grain_ns ? caused_ns : grain_ns) << thinning;
}

/*
 * The GIL often changes hands with no wakeup. A waiter times out and asks for it, and the holder
 * lets go before the claimant is asleep again. The holder is then known by being the next to wait.
 * And whomever the claimant wakes meanwhile, it has not been the one to keep others waiting. That
 * holds across the brief sleeps that both take on the GIL's mutex.
 */
static __always_inline bool claims_gil(const struct thread *thread, __u64 now_ns)
{
	return thread && now_ns - thread->claimed_ns < CLAIM_NS;
}

/* For a thread that is about to leave its queue, and that no release has woken. */
static __always_inline void begin_claim(struct thread *thread)
{
	struct lock_queue *queue = queue_numbered(thread->lock_queue - 1);

	if (!queue || !(thread->lock_flags & WIRE_ON_GIL))
		return;
	thread->claimed_queue = thread->lock_queue;
	queue->has_claimant = true;
}

/* For a thread that enters the CPU. Its claim runs out only while it runs, or by a long sleep. */
static __always_inline void resume_claim(struct thread *thread, const struct wire_wait *wait,
					 __u64 now_ns)
{
	bool slept_long = wait->blocked_ns >= CLAIM_NS;

	if (!slept_long && claims_gil(thread, wait->begin_ns))
		thread->claimed_ns += now_ns - wait->begin_ns;
	if (thread->lock_queue && (slept_long || claims_gil(thread, now_ns)))
		begin_claim(thread);
	if (thread->claimed_queue)
		thread->claimed_ns = now_ns;
}

/* Once the claimant is off the CPU, a release has to wake it. */
static __always_inline void end_claim(struct thread *thread)
{
	struct lock_queue *queue =
		thread->claimed_queue ? queue_numbered(thread->claimed_queue - 1) : NULL;

	if (!queue)
		return;
	queue->has_claimant = false;
	thread->claimed_queue = 0;
}

/*
 * The task is the current one, and has just blocked. Returns the waiting that its stack stands for
 * as a release, or 0.
 */
static __always_inline __u64 join_queue(struct thread *thread, struct task_struct *task,
					__u64 now_ns)
{
	const struct pt_regs *regs = user_registers(task);
	__u64 lock = futex_of(thread, regs);
	__u32 flags = 0;

	if (!lock)
		return 0;

	const struct wire_runtime *runtime = runtime_of(thread);
	__u64 process = SYSCALL_ARG2(regs) & FUTEX_PRIVATE_FLAG ? thread->tgid : 0;

	if (runtime)
		lock = runtime_lock(runtime, lock, THREAD_POINTER(task), &flags);

	__u32 number = find_queue(lock + process * HASH_MULTIPLIER, now_ns);
	struct lock_queue *queue = queue_numbered(number - 1);

	thread->user_lock = lock;
	thread->lock_episode = thread->episode;
	thread->lock_flags = flags;
	if (!queue)
		return 0;

	/* It is no waiter, but whoever wakes it is letting go of that lock. */
	if (flags & WIRE_ENDS_WITH_GVL) {
		thread->lock_queue = number;
		return 0;
	}

	__u64 caused_ns = queue->has_claimant && now_ns - queue->left_ns < CLAIM_NS
				  ? draw_release(take_charge(queue, now_ns), now_ns)
				  : 0;

	atomic_add(&queue->word, 1 - (now_ns << WAITER_BITS));
	barrier();
	thread->lock_queue = number;
	return caused_ns;
}

/* Returns the queue that the thread was in, or NULL. */
static __always_inline struct lock_queue *leave_queue(struct thread *thread, __u64 now_ns)
{
	struct lock_queue *queue = queue_numbered(thread->lock_queue - 1);

	thread->lock_queue = 0;
	if (!queue || thread->lock_flags & WIRE_ENDS_WITH_GVL)
		return queue;
	atomic_add(&queue->word, (now_ns << WAITER_BITS) - 1);
	queue->left_ns = now_ns;
	return queue;
}

static __always_inline void describe_lock(struct wire_reason *reason, const struct thread *thread,
					  struct task_struct *task)
{
	const struct wire_runtime *runtime = runtime_of(thread);
	const struct pt_regs *regs = user_registers(task);

	if (thread->lock_episode == thread->episode) {
		reason->lock = thread->lock_flags & WIRE_ENDS_WITH_GVL ? futex_of(thread, regs)
								       : thread->user_lock;
		reason->flags |= thread->lock_flags | (thread->lock_queue ? WIRE_IN_QUEUE : 0);
	} else {
		reason->lock = futex_of(thread, regs);
	}
	if (reason->lock && (__u32)SYSCALL_ARG3(regs) == CONTENDED_MUTEX)
		reason->flags |= WIRE_ON_MUTEX_VALUE;
	if (runtime)
		reason->flags |= runtime_lock_flags(runtime, reason->lock);
}
