/* CPU samples. A timer on every CPU runs this for whichever thread it interrupts. */
#include "bpf/stack.bpf.h"

SEC("perf_event")
int on_sample(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = target_thread(task);
	struct stack_plan plan;
	struct bpf_dynptr event;

	if (!thread)
		return 0;

	/* Read before the ring is: the recorder relies on that to merge in mapping changes. */
	__u64 now_ns = bpf_ktime_get_ns();

	plan_stack(&plan, task, thread);
	bpf_ringbuf_reserve_dynptr(&ring, sizeof(struct wire_sample) + plan_bytes(&plan), 0,
				   &event);

	struct wire_sample *sample = bpf_dynptr_data(&event, 0, sizeof(*sample));

	if (!sample) {
		__sync_fetch_and_add(&losses.samples, 1);
		bpf_ringbuf_discard_dynptr(&event, 0);
		return 0;
	}
	sample->header.type = WIRE_SAMPLE;
	sample->header.cpu = bpf_get_smp_processor_id();
	sample->header.time_ns = now_ns;
	describe_thread(&sample->header.thread, task, thread);
	write_stack(ctx, &event, sizeof(*sample), &sample->stack, &plan, task);
	bpf_ringbuf_submit_dynptr(&event, wakeup_flag());
	return 0;
}
