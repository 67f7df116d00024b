/*
 * Keeps stacks within a budget without bias. An event gets a stack with a chance of one in 2 to the
 * power of a shift, and then stands for that many. The shift depends only on earlier events.
 */
#pragma once

#include "bpf/shared.bpf.h"

#define STRETCH_SHIFT 29 /* budgets begin anew about twice a second */
#define MAX_SHIFT     24
#define RING_STEPS    32

/*
 * The chance halves after every `step` stacks, so their number grows as the events' logarithm. A
 * continuous recording has shorter steps, and does not begin each stretch anew: it goes back by two
 * steps, so that few stacks of like weight take the place of many light ones.
 */
static __always_inline __u32 sampling_shift(struct budget *budget, __u32 step, __u64 now_ns)
{
	__u32 stretch = now_ns >> STRETCH_SHIFT;

	step = step >> settings.step_shift ?: 1;
	if (budget->stretch != stretch) {
		__u64 refund = 2ULL * step * (__u32)(stretch - budget->stretch);
		__u32 count = budget->count;

		*budget = (struct budget){ stretch, settings.step_shift && count > refund
							    ? count - refund
							    : 0 };
	}

	__u32 shift = budget->count / step;

	return shift < MAX_SHIFT ? shift : MAX_SHIFT;
}

static __always_inline bool is_drawn(__u32 shift)
{
	return !shift || !(bpf_get_prandom_u32() & ((1U << shift) - 1));
}

/*
 * Draws an event, and adds to its shift if the ring is filling. Large stacks can fill it before the
 * recorder has woken. So from when it is woken the chance halves with each further step, and stacks
 * thin out, each standing for more, where they would have been lost.
 */
static __always_inline bool is_sampled(__u32 *shift)
{
	if (!is_drawn(*shift))
		return false;

	__u64 steps =
		bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) * RING_STEPS / settings.ring_bytes;
	__u32 more =
		steps > RING_STEPS / WAKEUP_FRACTION ? steps - RING_STEPS / WAKEUP_FRACTION : 0;

	more = *shift + more < MAX_SHIFT ? more : MAX_SHIFT - *shift;
	*shift += more;
	return is_drawn(more);
}
