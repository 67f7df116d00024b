/*
 * Where each thread's wall time goes. The totals are exact and stay in the kernel until asked for.
 * Stacks are sampled twice over: some as a wait begins, and the longer waits in sleepers.bpf.c,
 * since no hook runs in a thread's own context once the length of its wait is known.
 */
#include "bpf/resident.bpf.h"
#include "bpf/sources/cpus.bpf.h"
#include "bpf/sources/episodes.bpf.h"
#include "bpf/sources/limits.bpf.h"
#include "bpf/sources/reasons.bpf.h"
#include "bpf/sources/states.bpf.h"
#include "bpf/stack.bpf.h"

#define THREAD_STACK_STEP 64
#define MAX_READ_TRIES    4

static __always_inline void measure_wait(struct wire_wait *wait, const struct thread *thread,
					 struct task_struct *task, __u64 now_ns)
{
	__u64 woken_ns = thread->woken_ns ?: now_ns, ready_ns = recorded_ns(woken_ns, now_ns);

	wait->episode = thread->episode;
	wait->begin_ns = thread->since_ns;
	wait->state = thread->state;
	wait->shift = thread->shift;
	wait->blocked_ns = recorded_ns(thread->since_ns, woken_ns);
	wait->throttled_ns = throttled_part_ns(thread, task, ready_ns);
	wait->runqueue_ns = ready_ns - wait->throttled_ns;
}

static __always_inline void add_wait(__u64 *state_ns, const struct wire_wait *wait)
{
	add_time(state_ns, wait->state, wait->blocked_ns);
	state_ns[WIRE_THROTTLED] += wait->throttled_ns;
	state_ns[WIRE_RUNQUEUE] += wait->runqueue_ns;
}

static __always_inline void blame_wait(struct thread *thread, const struct wire_wait *wait,
				       __u64 end_ns)
{
	struct cpu *cpu = cpu_numbered(thread->queue_cpu);
	__u64 from_ns = end_ns - wait->runqueue_ns;

	from_ns = from_ns > thread->blamed_ns ? from_ns : thread->blamed_ns;
	if (cpu && cpu->last_tick_ns > from_ns) {
		blame_holder(thread->queue_cpu, thread->tgid, thread->tid, from_ns, end_ns);
		thread->blamed_ns = end_ns;
	}
}

/*
 * How long a thread has run since it was last seen to leave the CPU. Some kernels do not report
 * every switch, and then the scheduler's own count of its CPU time says when its wait ended.
 */
static __always_inline __u64 unseen_run_ns(const struct thread *thread, struct task_struct *task,
					   __u64 now_ns)
{
	__u64 ran_ns = task->se.sum_exec_runtime - thread->runtime_ns;
	__u64 most_ns = now_ns - (thread->woken_ns ?: thread->since_ns);

	return ran_ns < most_ns ? ran_ns : most_ns;
}

static __always_inline void read_totals(struct wire_totals *totals, struct thread *thread,
					struct task_struct *task)
{
	__u32 phase = thread->phase;
	/* A life ends at the last switch, however long after it this runs. */
	__u64 now_ns = totals->header.time_ns =
		phase == PHASE_DEAD ? thread->since_ns : bpf_ktime_get_ns();

	__builtin_memcpy(totals->state_ns, thread->state_ns, sizeof(totals->state_ns));
	totals->wait = (struct wire_wait){};
	totals->has_ended = phase == PHASE_DEAD;
	if (phase == PHASE_ON_CPU || phase == PHASE_UNKNOWN)
		add_time(totals->state_ns, running_state(thread),
			 recorded_ns(thread->since_ns, now_ns));
	if (phase != PHASE_OFF_CPU)
		return;

	__u64 ran_ns = unseen_run_ns(thread, task, now_ns);

	totals->state_ns[WIRE_CPU] += recorded_ns(now_ns - ran_ns, now_ns);
	measure_wait(&totals->wait, thread, task, now_ns - ran_ns);
	/* The clock of an idle CPU stands still, so a quota in force has not been added up yet. */
	if (knows_quotas() && BPF_CORE_READ(task, se.cfs_rq, throttle_count)) {
		totals->wait.throttled_ns += totals->wait.runqueue_ns;
		totals->wait.runqueue_ns = 0;
	}
	add_wait(totals->state_ns, &totals->wait);
}

enum occasion {
	ON_REQUEST,
	ON_RENAME,
	ON_DEATH,
};

/* Reserves before it reads, so that nothing about a thread can follow the word of its end. */
static __always_inline void send_totals(struct thread *thread, struct task_struct *task,
					enum occasion occasion)
{
	struct wire_totals *totals = bpf_ringbuf_reserve(&ring, sizeof(*totals), 0);
	bool is_torn = true;

	if (!totals) {
		count_loss(&losses.traces);
		return;
	}
	fill_header(&totals->header, WIRE_TOTALS, 0);
	for (int i = 0; is_torn && i < (occasion == ON_DEATH ? 1 : MAX_READ_TRIES); i++) {
		__u32 version = thread->version;

		barrier();
		read_totals(totals, thread, task);
		barrier();
		is_torn = version % 2 || version != thread->version;
	}
	if (occasion != ON_DEATH && totals->has_ended) {
		bpf_ringbuf_discard(totals, BPF_RB_NO_WAKEUP);
		return;
	}
	describe_thread(&totals->thread, task, thread);
	totals->serial = thread->serial;
	totals->entered_ns = thread->entered_ns;
	totals->resident_bytes =
		occasion == ON_REQUEST && thread->in_scope ? resident_share_bytes(thread, task) : 0;
	totals->reason = (struct wire_reason){};
	if (occasion == ON_REQUEST && totals->wait.episode == thread->stack_episode &&
	    thread->phase == PHASE_OFF_CPU && !thread->woken_ns)
		describe_wait(&totals->reason, thread, task, totals->header.time_ns);
	if (occasion == ON_REQUEST && !task_is_on_cpu(task))
		blame_wait(thread, &totals->wait, totals->header.time_ns);
	bpf_ringbuf_submit(totals, wakeup_flag());
}

/* A stack that also stands for a release has been drawn already. */
static __always_inline void sample_wait(void *ctx, struct thread *thread, struct task_struct *task,
					__u64 caused_ns, __u64 now_ns)
{
	struct cpu *cpu = cpu_numbered(bpf_get_smp_processor_id());

	if (!cpu || !is_recording(now_ns))
		return;

	__u32 shift = sampling_shift(&thread->wait_budget, THREAD_STACK_STEP, now_ns) +
		      sampling_shift(&cpu->wait_budget, settings.cpu_stack_step, now_ns);

	shift = shift < MAX_SHIFT ? shift : MAX_SHIFT;

	bool is_taken = caused_ns || is_sampled(&shift);

	thread->shift = caused_ns ? 0 : shift;
	if (!is_taken)
		return;
	thread->wait_budget.count++;
	cpu->wait_budget.count++;
	if (send_traced_stack(ctx, task, thread, CURRENT_STACK,
			      (struct stack_order){ WIRE_WAIT_STACK, now_ns, thread->episode,
						    .detail = caused_ns }))
		note_stack(thread, thread->episode);
}

static __always_inline void leave_cpu(struct thread *thread, struct task_struct *task,
				      bool is_preempted, __u64 now_ns)
{
	/* Not the tracepoint's own argument, which is stale if a signal kept the task running. */
	__u32 state = is_preempted ? 0 : task_state(task);

	toggle_version(thread);
	add_time(thread->state_ns, running_state(thread), recorded_ns(thread->since_ns, now_ns));
	thread->since_ns = now_ns;
	thread->runtime_ns = task->se.sum_exec_runtime;
	thread->episode++;
	thread->woken_ns = 0;
	thread->phase = state & TASK_DEAD ? PHASE_DEAD : PHASE_OFF_CPU;
	if (state)
		thread->state = blocked_state(task, thread);
	else
		mark_runnable(thread, task, now_ns);
	toggle_version(thread);
}

static __always_inline void enter_cpu(struct thread *thread, struct task_struct *task, __u64 now_ns)
{
	struct wire_wait_end end = { .serial = thread->serial };

	measure_wait(&end.wait, thread, task, now_ns);
	toggle_version(thread);
	add_wait(thread->state_ns, &end.wait);
	thread->since_ns = now_ns;
	thread->phase = PHASE_ON_CPU;
	toggle_version(thread);
	blame_wait(thread, &end.wait, now_ns);
	resume_claim(thread, &end.wait, now_ns);
	/* It was woken before it had left the CPU, or the waker's hook is missing. */
	if (thread->lock_queue)
		leave_queue(thread, thread->woken_ns ?: now_ns);
	if (end.wait.blocked_ns && (end.wait.state == WIRE_NETWORK || end.wait.state == WIRE_POLL))
		thread->roused_ns = thread->woken_ns ?: now_ns;
	if (end.wait.state == WIRE_DISK && end.wait.blocked_ns)
		end_disk_wait(thread, task);
	if (thread->stack_episode != thread->episode || !thread->episode)
		return;
	fill_header(&end.header, WIRE_WAIT_END, now_ns);
	if (bpf_ringbuf_output(&ring, &end, sizeof(end), wakeup_flag()))
		count_loss(&losses.traces);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool is_preempted, struct task_struct *prev, struct task_struct *next)
{
	struct thread *entering = target_thread(next);
	__u64 now_ns = 0;

	if (entering) {
		now_ns = bpf_ktime_get_ns();
		enter_cpu(entering, next, now_ns);
	}

	struct thread *leaving = target_thread(prev);

	if (!leaving)
		return 0;
	now_ns = now_ns ?: bpf_ktime_get_ns();
	if (leaving->phase == PHASE_OFF_CPU)
		enter_cpu(leaving, prev, now_ns - unseen_run_ns(leaving, prev, now_ns));

	__u64 caused_ns = 0;

	end_claim(leaving);
	leave_cpu(leaving, prev, is_preempted, now_ns);
	if (leaving->phase == PHASE_DEAD) {
		send_totals(leaving, prev, ON_DEATH);
		return 0;
	}
	if (leaving->state == WIRE_LOCK && !leaving->woken_ns && is_recording(now_ns))
		caused_ns = join_queue(leaving, prev, now_ns);
	sample_wait(ctx, leaving, prev, caused_ns, now_ns);
	if (leaving->stack_episode != leaving->episode)
		ask_for_snapshot();
	if (leaving->state == WIRE_DISK && !leaving->woken_ns)
		begin_disk_wait(leaving, prev);
	return 0;
}

static __always_inline int note_wakeup(struct task_struct *task)
{
	struct thread *thread = target_thread(task);

	if (thread && thread->phase != PHASE_ON_CPU)
		mark_runnable(thread, task, thread->woken_ns ?: bpf_ktime_get_ns());
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	return note_wakeup(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_first_wakeup, struct task_struct *task)
{
	return note_wakeup(task);
}

/* The time so far belongs to the old name. An exec renames too. */
SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *task)
{
	struct thread *thread = target_thread(task);

	if (thread)
		send_totals(thread, task, ON_RENAME);
	return 0;
}

SEC("iter/task")
int list_totals(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!task)
		return 0;
	target_thread(task);

	/* One that has left the cgroup may still have time to report. */
	struct thread *thread = thread_of(task);

	if (thread && thread->entered_ns) {
		settle_phase(thread, task);
		send_totals(thread, task, ON_REQUEST);
	}
	return 0;
}
