/*
 * The probes on an allocator are on only in bursts, which the recorder begins. This ends each once
 * it has cost enough, and keeps each thread's time inside and outside them.
 */
#pragma once

#include "bpf/arch/arch.bpf.h"

static __always_inline void peek(__u32 tgid, void *out, __u64 size, __u64 address)
{
	bpf_probe_read_user(out, size, (void *)address);
}

#include "bpf/sources/inspect.bpf.h"

/* A span must have had this much of either to stand for a gap. */
#define ENOUGH_HITS 64
#define ENOUGH_NS   2000000
/* The hits of a closing burst that go by before its last blocks are taken to be filled in. */
#define SETTLING_HITS 32
/* A call that took longer did more than return. */
#define MAX_TRAP_RATIO 2

#define AWAITS_SLOT WIRE_MAX_HEAPS

struct wire_heap_costs heap_costs = {};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, WIRE_MAX_HEAPS);
	__type(key, __u32);
	__type(value, struct wire_heap);
} heaps SEC(".maps");

/* By process ID. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16 * WIRE_MAX_HEAPS);
	__type(key, __u32);
	__type(value, __u32);
} heap_slots SEC(".maps");

/* By serial number. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, WIRE_MAX_HEAP_THREADS);
	__type(key, __u64);
	__type(value, struct wire_heap_thread);
} heap_threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, WIRE_MAX_BLOCKS);
	__type(key, struct wire_block_key);
	__type(value, struct wire_block);
} blocks SEC(".maps");

/* The IDs of processes that are new, or whose probes must go. It wakes a thread of its own. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} heap_alarms SEC(".maps");

const struct wire_heap_thread new_heap_thread = {};

static __always_inline bool raise_alarm(__u32 tgid)
{
	return !bpf_ringbuf_output(&heap_alarms, &tgid, sizeof(tgid), BPF_RB_FORCE_WAKEUP);
}

/* A thread of the target's, at one moment. */
struct visit {
	struct thread *thread;
	struct wire_heap *heap;
	struct wire_heap_thread *own;
	__u64 now_ns;
};

static __always_inline struct wire_heap *heap_of(__u32 tgid)
{
	__u32 *slot = bpf_map_lookup_elem(&heap_slots, &tgid), none = AWAITS_SLOT;

	if (slot)
		return bpf_map_lookup_elem(&heaps, slot);
	if (!bpf_map_update_elem(&heap_slots, &tgid, &none, BPF_NOEXIST) && !raise_alarm(tgid))
		bpf_map_delete_elem(&heap_slots, &tgid);
	return NULL;
}

/* Returns false unless it has filled in all but the time. Nothing changes after the end. */
static __always_inline bool find_visit(struct visit *visit, struct task_struct *task)
{
	visit->thread = window.end_ns == ~0ULL ? target_thread(task) : NULL;
	visit->heap = visit->thread ? heap_of(visit->thread->tgid) : NULL;
	if (!visit->thread || !visit->heap)
		return false;

	__u64 serial = visit->thread->serial;

	visit->own = bpf_map_lookup_elem(&heap_threads, &serial);
	if (visit->own)
		return true;
	bpf_map_update_elem(&heap_threads, &serial, &new_heap_thread, BPF_NOEXIST);
	visit->own = bpf_map_lookup_elem(&heap_threads, &serial);
	if (!visit->own) {
		visit->heap->end = HEAP_LOST;
		return false;
	}
	visit->own->serial = serial;
	visit->own->tgid = visit->thread->tgid;
	return true;
}

static __always_inline struct wire_heap_event *begin_news(const struct thread *thread,
							  enum wire_heap_news news, __u64 now_ns)
{
	struct wire_heap_event *event = bpf_ringbuf_reserve(&ring, sizeof(*event), 0);

	if (!event) {
		count_lost_trace();
		return NULL;
	}
	fill_header(&event->header, WIRE_HEAP, now_ns);
	event->news = news;
	event->tgid = thread->tgid;
	event->serial = thread->serial;
	return event;
}

static __always_inline void end_span(const struct visit *visit)
{
	struct wire_heap_event *event = begin_news(visit->thread, NEWS_SPAN, visit->now_ns);

	if (!event)
		return;
	event->span = visit->own->span;
	bpf_ringbuf_submit(event, wakeup_flag());
	visit->own->span = (struct wire_span){};
}

/*
 * The last of the budget makes a round of its own. A long burst has the start of a program in it,
 * which is no sample of what comes after.
 */
static __always_inline __u32 round_of(const struct wire_heap *heap)
{
	return 2 * heap->round + (heap->spent_ns + heap_costs.burst_ns >= heap->limit_ns);
}

static __always_inline struct wire_stretch *current_stretch(const struct visit *visit)
{
	return visit->heap->phase == BURST_SAMPLING ? &visit->own->span.bursts
						    : &visit->own->span.gaps;
}

/* Adds the thread's time since it was last seen to its span, and ends that if a round has. */
static __always_inline void advance(const struct visit *visit)
{
	struct wire_heap_thread *own = visit->own;
	struct wire_span *span = &own->span;
	__u64 clock_ns = sampled_clock_ns(visit->heap->clock, visit->now_ns);
	__u64 ran_ns = own->since_ns ? visit->now_ns - own->since_ns : 0;
	__u64 sampled_ns = clock_ns - own->clock_ns < ran_ns ? clock_ns - own->clock_ns : ran_ns;
	__u32 round = round_of(visit->heap);

	span->gaps.cpu_ns += ran_ns - sampled_ns;
	if (round != own->round &&
	    (span->bursts.hits >= ENOUGH_HITS || span->bursts.cpu_ns >= ENOUGH_NS ||
	     (span->bursts.hits && !span->gaps.cpu_ns)))
		end_span(visit);
	span->bursts.cpu_ns += sampled_ns;
	own->round = round;
	own->since_ns = visit->now_ns;
	own->clock_ns = clock_ns;
}

static __always_inline void take_fingerprint(struct wire_heap *heap, __u64 index)
{
	__u64 *address = &heap->recent[index % WIRE_RECENT_BLOCKS];
	const struct wire_block_key key = { heap->tgid, *address };
	struct wire_block *block = bpf_map_lookup_elem(&blocks, &key);

	*address = 0;
	if (!block || block->gaps != heap->gaps)
		return;
	block->first_word = peek_word(heap->tgid, key.address);
	block->fingerprint = fingerprint_of(heap->tgid, key.address, block->size_bytes);
}

static __always_inline void wind_down(struct wire_heap *heap, __u64 now_ns)
{
	if (heap->phase == BURST_SAMPLING && heap->spent_ns >= heap->limit_ns) {
		heap->clock = sampled_clock_ns(heap->clock, now_ns);
		heap->closing_hits = 0;
		heap->phase = BURST_CLOSING;
	}
	if (heap->phase != BURST_CLOSING)
		return;

	__u64 hit = heap->closing_hits++;

	if (hit >= SETTLING_HITS)
		take_fingerprint(heap, heap->recent_count + hit - SETTLING_HITS);
	if (hit < SETTLING_HITS + WIRE_RECENT_BLOCKS)
		return;
	heap->phase = BURST_OFF;
	heap->gaps++;
	raise_alarm(heap->tgid);
}

/* Returns false if the hit is no business of ours. Otherwise end_hit must follow. */
static __always_inline bool begin_hit(struct visit *visit, const struct pt_regs *regs)
{
	visit->now_ns = bpf_ktime_get_ns();
	if (!is_recording(visit->now_ns) || !find_visit(visit, current_task()))
		return false;
	visit->own->sp = PT_REGS_SP(regs);
	visit->own->ip = PT_REGS_IP(regs);
	advance(visit);
	return true;
}

/* The time in this program is no part of the span. */
static __always_inline int end_hit(const struct visit *visit, const struct pt_regs *regs)
{
	struct wire_heap_thread *own = visit->own;
	struct wire_stretch *stretch = current_stretch(visit);
	/* The kernel keeps the address of the last instruction that it stepped over. */
	bool was_stepped = BPF_CORE_READ(current_task(), utask, vaddr) == own->hit_address;

	wind_down(visit->heap, visit->now_ns);
	stretch->hits++;
	stretch->stepped_hits += was_stepped;
	note_probe(visit->thread, regs);
	own->hit_address = visit->thread->probed_address;
	own->since_ns = own->hit_ns = visit->thread->probed_ns;
	own->clock_ns = sampled_clock_ns(visit->heap->clock, own->hit_ns);
	atomic_add(&visit->heap->spent_ns,
		   own->hit_ns - visit->now_ns +
			   (was_stepped ? heap_costs.stepped_ns : heap_costs.emulated_ns));
	return 0;
}

/* At the probe on a return, which comes straight after that on its call. */
static __always_inline void time_trap(const struct visit *visit)
{
	__u64 trap_ns = visit->now_ns - visit->own->hit_ns;

	if (trap_ns > MAX_TRAP_RATIO * heap_costs.emulated_ns)
		return;
	visit->own->span.traps++;
	visit->own->span.trap_ns += trap_ns;
}

static __always_inline void note_progress(struct visit *visit, enum wire_progress kind)
{
	if (visit->own->round != round_of(visit->heap)) {
		visit->now_ns = bpf_ktime_get_ns();
		advance(visit);
	}
	current_stretch(visit)->progress[kind]++;
}

/* The probes are tied to the first thread, so the process ends for them when that does. */
static __always_inline void end_heap(struct wire_heap *heap, struct task_struct *task)
{
	bool is_last = !BPF_CORE_READ(task, signal, live.counter) ||
		       BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT;

	if (heap->end == HEAP_IS_LIVE)
		heap->end = !is_last                                    ? HEAP_LOST
			    : FIELD(task, exit_code) & EXIT_SIGNAL_MASK ? HEAP_KILLED
									: HEAP_EXITED;
	raise_alarm(heap->tgid);
}

static __always_inline void leave_cpu(struct visit *visit, struct task_struct *task)
{
	advance(visit);
	visit->own->since_ns = 0;
	if (!(task_state(task) & TASK_DEAD))
		return;
	end_span(visit);
	bpf_map_delete_elem(&heap_threads, &visit->thread->serial);
	if (FIELD(task, pid) == FIELD(task, tgid))
		end_heap(visit->heap, task);
}
