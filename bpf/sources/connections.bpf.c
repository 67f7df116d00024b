/* The beginnings and ends of connections, and what is left on those that outlast the recording. */
#include "bpf/sources/requests.bpf.h"

#define MAX_DESCRIPTORS 8192 /* of one process */
#define MAX_QUEUED      256  /* messages on one socket */

/* The head of a queue is laid out as the start of a buffer. */
__weak __u64 queued_bytes(__u64 head, int is_unix)
{
	struct sk_buff *buffer = BPF_CORE_READ((struct sk_buff_head *)head, next);
	__u64 bytes = 0;

	if (is_unix && bpf_core_type_exists(struct unix_skb_parms) && (__u64)buffer != head)
		bytes -= BPF_CORE_READ((struct unix_skb_parms *)buffer->cb, consumed);
	for (int i = 0; i < MAX_QUEUED && buffer && (__u64)buffer != head; i++) {
		bytes += BPF_CORE_READ(buffer, len);
		buffer = BPF_CORE_READ(buffer, next);
	}
	return (__s64)bytes > 0 ? bytes : 0;
}

static __always_inline __u64 unread_bytes(struct sock *sock, enum wire_protocol protocol)
{
	if (protocol == WIRE_UNIX)
		return queued_bytes((__u64)&sock->sk_receive_queue, true);
	if (protocol == WIRE_UDP)
		return queued_bytes((__u64)&sock->sk_receive_queue, false) +
		       queued_bytes((__u64) & ((struct udp_sock *)sock)->reader_queue, false);

	struct tcp_sock *tcp = (void *)sock;
	/* The peer's FIN takes up a number too. */
	__s32 bytes = (__s32)(BPF_CORE_READ(tcp, rcv_nxt) - BPF_CORE_READ(tcp, copied_seq)) -
		      (BPF_CORE_READ(sock, __sk_common.skc_state) == TCP_CLOSE_WAIT);

	return bytes > 0 ? bytes : 0;
}

/* Processes may share a socket, and it is counted once. */
__weak int count_remains(__u64 sock)
{
	struct wire_socket *entry = entry_at(sock);
	struct wire_peer *peer = entry ? peer_numbered(entry->peer) : NULL;

	if (!peer || entry->is_counted)
		return 0;
	entry->is_counted = true;
	atomic_add(&peer->totals.unread_bytes, unread_bytes((void *)sock, entry->protocol));
	if (entry->protocol == WIRE_TCP)
		read_tcp(sock);
	return 0;
}

/* This may run in an interrupt, for any process. */
__weak int note_transition(__u64 sock, int old_state, int new_state)
{
	struct wire_socket *entry = live_entry(sock);
	struct wire_peer *peer = entry ? peer_numbered(entry->peer) : NULL;

	if (!peer)
		return 0;
	if (old_state == TCP_SYN_SENT && entry->is_connecting) {
		atomic_add(&peer->totals.connect_ns, end_request(entry, bpf_ktime_get_ns()));
		if (new_state == TCP_CLOSE)
			atomic_add(&peer->totals.failed_connects, 1);
	}
	/* One that is shut only for sending may still get its reply. */
	if (new_state != TCP_CLOSE &&
	    (BPF_CORE_READ((struct sock *)sock, sk_shutdown) & SHUTDOWN_MASK) != SHUTDOWN_MASK)
		return 0;
	if (old_state == TCP_SYN_SENT)
		read_tcp(sock);
	else
		count_remains(sock);
	abandon_request(sock, bpf_ktime_get_ns());
	bpf_map_delete_elem(&sockets, &sock);
	return 0;
}

static __noinline struct wire_socket *note_connect(struct sock *sock)
{
	struct wire_socket *entry = track_socket(current_task(), sock, inode_of(sock), 0);
	struct wire_peer *peer = entry ? peer_numbered(entry->peer) : NULL;

	if (!peer)
		return NULL;
	atomic_add(&peer->totals.connects, 1);
	entry->is_connecting = true;
	return entry;
}

SEC("tp_btf/inet_sock_set_state")
int BPF_PROG(on_tcp_state, struct sock *sock, int old_state, int new_state)
{
	if (!settings.tracks_sockets)
		return 0;
	if (new_state != TCP_SYN_SENT) {
		note_transition(address_of(sock), old_state, new_state);
		return 0;
	}

	struct thread *thread = target_thread(current_task());
	struct wire_socket *entry = thread ? note_connect(sock) : NULL;

	if (entry)
		begin_request(ctx, thread, sock, entry);
	return 0;
}

struct descriptors {
	__u64 task, files;
	__u64 left;
};

__weak int visit_socket(__u64 task, __u64 sock_address)
{
	struct sock *sock = (void *)sock_address;
	__u8 state = BPF_CORE_READ(sock, __sk_common.skc_state);

	if (state == TCP_LISTEN ||
	    (state == TCP_CLOSE && BPF_CORE_READ(sock, sk_type) != SOCK_DGRAM))
		return 0;
	if (!track_socket((void *)task, sock, inode_of(sock), 0) || window.end_ns == ~0ULL)
		return 0;
	count_remains(sock_address);
	note_if_awaited(sock_address, window.end_ns, false);
	return 0;
}

static __always_inline bool visit_descriptor(struct descriptors *descriptors)
{
	struct sock *sock = socket_in((void *)opaque((void *)descriptors->files));

	if (sock)
		visit_socket(descriptors->task, (__u64)sock);
	descriptors->files += sizeof(struct file *);
	return !--descriptors->left;
}
DEFINE_LOOP(visit_descriptor, struct descriptors)

/* At the start this notes the retransmissions so far, and at the end what is left. */
SEC("iter/task")
int list_sockets(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!task || !settings.tracks_sockets || task->pid != task->tgid || !target_thread(task))
		return 0;

	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	LOOP_STATE(struct descriptors, descriptors);

	if (!descriptors)
		return 0;
	*descriptors = (struct descriptors){ address_of(task), (__u64)BPF_CORE_READ(table, fd),
					     BPF_CORE_READ(table, max_fds) };
	if (descriptors->left)
		run_loop(MAX_DESCRIPTORS, visit_descriptor, descriptors);
	return 0;
}
