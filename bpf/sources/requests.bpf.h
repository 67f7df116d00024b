/* Beginning a request or a connect, and drawing the stack that asked. */
#pragma once

#include "bpf/sources/cpus.bpf.h"
#include "bpf/sources/sockets.bpf.h"
#include "bpf/stack.bpf.h"

#define PEER_STACK_STEP 64
/* A program's start crowds the ring, and its first requests may be all that it waits for. */
#define UNTHINNED_REQUESTS 8

/* Each peer has a budget, so that a storm of quick requests leaves stacks for a few slow ones. */
__weak int draw_request(__u64 sock, __u64 now_ns)
{
	struct wire_socket *entry = entry_at(sock);
	struct wire_peer *peer = entry ? peer_numbered(entry->peer) : NULL;
	struct cpu *cpu = cpu_numbered(bpf_get_smp_processor_id());

	if (!peer || !cpu || is_one_way(entry) || !is_recording(now_ns))
		return false;

	__u32 shift = sampling_shift(&peer->budget, PEER_STACK_STEP, now_ns) +
		      sampling_shift(&cpu->request_budget, 4 * settings.cpu_stack_step, now_ns);

	shift = shift < MAX_SHIFT ? shift : MAX_SHIFT;
	if (cpu->request_budget.count < UNTHINNED_REQUESTS ? !is_drawn(shift) : !is_sampled(&shift))
		return false;
	entry->shift = shift;
	peer->budget.count++;
	cpu->request_budget.count++;
	return true;
}

/* With no room left, the request takes the place of any other. */
static __always_inline void keep_request(struct thread *thread, __u64 sock, __u64 now_ns)
{
	__u64 *kept = thread->asked_sockets, place = now_ns;

	for (int i = 0; i < KEPT_REQUESTS; i++) {
		if (kept[i] == sock)
			return;
		if (!kept[i])
			place = i;
	}
	kept[opaque(&place) % KEPT_REQUESTS] = sock;
}

static __always_inline void forget_request(struct thread *thread, struct sock *sock)
{
	__u64 address = address_of(sock);

	for (int i = 0; i < KEPT_REQUESTS; i++)
		if (thread->asked_sockets[i] == address)
			thread->asked_sockets[i] = 0;
}

static __noinline void begin_request(void *ctx, struct thread *thread, struct sock *sock,
				     struct wire_socket *entry)
{
	__u64 now_ns = bpf_ktime_get_ns(), address = address_of(sock);

	entry->asked_ns = entry->sent_ns = now_ns;
	entry->awaited_ns = entry->read_ns = entry->rest_ns = 0;
	keep_request(thread, address, now_ns);
	entry->has_stack = draw_request(address, now_ns) &&
			   send_traced_stack(ctx, current_task(), thread, CURRENT_USER_STACK,
					     (struct stack_order){ WIRE_REQUEST_STACK, now_ns,
								   .number = entry->inode });
}

static __always_inline void count_rise(__u64 *total, __u32 *counted, __u32 count)
{
	if (count > *counted)
		atomic_add(total, count - *counted);
	*counted = count;
}

/* Adds TCP's estimates of the round trip, and its new signs of loss, to the socket's peer. */
__weak int read_tcp(__u64 sock)
{
	struct wire_socket *entry = entry_at(sock);
	struct wire_peer *peer = entry ? peer_stripe(entry->peer) : NULL;
	struct tcp_sock *tcp = (void *)sock;

	if (!peer)
		return 0;

	struct wire_peer_totals *totals = &peer->totals;
	__u64 round_trip_us = BPF_CORE_READ(tcp, srtt_us),
	      least_us = BPF_CORE_READ(tcp, rtt_min.s[0].v);

	if (round_trip_us) {
		atomic_add(&totals->round_trips, 1);
		atomic_add(&totals->round_trip_ns, round_trip_us * 1000 >> TCP_SRTT_SHIFT);
		atomic_add(&totals->least_round_trip_ns, least_us * 1000);
	}
	count_rise(&totals->retransmissions, &entry->retransmissions,
		   BPF_CORE_READ(tcp, total_retrans));
	count_rise(&totals->out_of_order, &entry->out_of_order, BPF_CORE_READ(tcp, rcv_ooopack));
	count_rise(&totals->needless_retransmissions, &entry->duplicates,
		   BPF_CORE_READ(tcp, dsack_dups));
	return 0;
}
