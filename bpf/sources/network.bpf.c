/*
 * What the target sends to each peer and gets from it. A request is the last send before a read,
 * and the wait for its reply belongs to the stack that sent it, whoever reads it and however.
 *
 * Linux 6.3 has hooks in the socket layer. Before that it takes the hook on every system call's
 * return, which all processes pay for, and which sees nothing of io_uring.
 */
#include "bpf/sources/histogram.bpf.h"
#include "bpf/sources/kafka.bpf.h"
#include "bpf/sources/requests.bpf.h"
#include "bpf/sources/work.bpf.h"

#define MAX_MESSAGES 1024 /* of one recvmmsg */
/* TCP's own figures are read at one read in so many, and as a socket closes. */
#define READS_BETWEEN_READINGS 16
/* Waits for the rest of a reply are added up until they come to this. */
#define REST_GRAIN_NS 1000000

static __always_inline bool is_read_call(__u64 call)
{
	return call == SYS_READ || call == SYS_READV || call == SYS_PREADV2;
}

/* The struct sockaddr that the current system call sends to, or 0. */
static __always_inline __u64 destination_of(struct task_struct *task)
{
	const struct pt_regs *regs = user_registers(task);
	__u64 call = SYSCALL_NUMBER(regs);

	if (call == SYS_SENDMSG || call == SYS_SENDMMSG)
		return user_word(SYSCALL_ARG2(regs), task, CURRENT_STACK);
	return call == SYS_SENDTO ? SYSCALL_ARG5(regs) : 0;
}

static __always_inline void count_message(struct wire_socket *entry)
{
	if (entry->messages < ONE_WAY_MESSAGES)
		entry->messages++;
}

/*
 * Returns the socket's entry if this is a request. Here and in note_received, the caller finds that
 * entry: to add one from so deep would take more stack than an old kernel allows.
 */
static __noinline struct wire_socket *note_sent(struct task_struct *task, struct sock *sock,
						struct wire_socket *entry, __u64 bytes)
{
	/* A datagram is sent again if its reply is late, and each may go to another peer. */
	if (!entry->is_inbound && entry->protocol != WIRE_TCP &&
	    BPF_CORE_READ(sock, sk_type) == SOCK_DGRAM) {
		abandon_request(address_of(sock), 0);
		entry->peer = find_peer(address_of(task), address_of(sock), destination_of(task));
	}

	struct wire_peer *peer = peer_stripe(entry->peer);

	if (peer)
		atomic_add(&peer->totals.sent_bytes, bytes);
	count_message(entry);
	entry->has_sent = true;
	entry->is_owed = false;
	note_kafka_sent(entry, sock, bytes);
	return entry->is_inbound ? NULL : entry;
}

/*
 * A reader that is busy or has no CPU must not lengthen a reply's time. So it ends when the thread
 * was woken, if it slept; and no later than TCP last got data, which it notes in jiffies.
 */
static __always_inline __u64 arrival_ns(const struct wire_socket *entry,
					const struct thread *thread, struct sock *sock,
					__u64 now_ns)
{
	__u64 end_ns = thread->roused_ns > entry->asked_ns ? thread->roused_ns : now_ns;

	if (entry->protocol != WIRE_TCP)
		return end_ns;

	__s32 age = (__s32)((__u32)bpf_jiffies64() -
			    BPF_CORE_READ((struct inet_connection_sock *)sock, icsk_ack.lrcvtime));
	/* The count may lag a tick behind on a CPU that was idle. */
	__u64 latest_ns = age > 2 ? now_ns - (__u64)(age - 2) * settings.jiffy_ns : now_ns;

	return end_ns < latest_ns ? end_ns : latest_ns;
}

/* An event loop has slept for more of a reply. A blocking call that does has a stack of its own. */
static __always_inline void note_rest(struct wire_socket *entry, struct wire_peer *peer,
				      const struct thread *thread)
{
	__u64 now_ns = bpf_ktime_get_ns();

	if (thread->state == WIRE_POLL && may_continue(entry, now_ns))
		entry->rest_ns += recorded_ns(entry->read_ns, thread->roused_ns);
	entry->read_ns = now_ns;
	if (entry->rest_ns < REST_GRAIN_NS)
		return;
	atomic_add(&peer->totals.rest_ns, entry->rest_ns);
	send_waited(entry, entry->rest_ns, thread->roused_ns);
	entry->rest_ns = 0;
}

static __noinline void note_received(struct thread *thread, struct sock *sock,
				     struct wire_socket *entry, __u64 bytes)
{
	struct wire_peer *peer = entry ? peer_stripe(entry->peer) : NULL;

	if (!peer)
		return;
	atomic_add(&peer->totals.received_bytes, bytes);
	count_message(entry);
	entry->has_received = true;
	if (entry->protocol == WIRE_TCP && entry->reads++ % READS_BETWEEN_READINGS == 0)
		read_tcp(address_of(sock));
	if (entry->is_inbound) {
		entry->is_owed = true;
		thread->served_socket = (__u64)sock;
		return;
	}
	if (entry->has_sent && settings.traces)
		add_work(reply_bytes, bytes);
	thread->replying_socket = (__u64)sock;
	if (entry->is_kafka)
		pass_kafka(address_of(sock), bytes,
			   arrival_ns(entry, thread, sock, bpf_ktime_get_ns()));
	if (!entry->asked_ns) {
		if (entry->read_ns)
			note_rest(entry, peer, thread);
		return;
	}
	/* Work counts only the time that the thread slept. */
	if (settings.traces) {
		add_work(replies, 1);
		add_work(reply_ns, recorded_ns(entry->asked_ns, thread->roused_ns));
	}
	forget_request(thread, sock);
	entry->read_ns = bpf_ktime_get_ns();

	__u64 waited_ns = end_request(entry, arrival_ns(entry, thread, sock, entry->read_ns));

	atomic_add(&peer->totals.replies, 1);
	atomic_add(&peer->totals.reply_ns, waited_ns);
	add_to_histogram(peer->totals.reply_buckets, waited_ns);
}

/* A hook's own argument can be read directly, for a fraction of the cost. */
static __always_inline __u64 hooked_inode(struct sock *sock)
{
	struct socket *socket = sock->sk_socket;
	struct file *file = socket ? socket->file : NULL;

	return file ? file->f_inode->i_ino : 0;
}

SEC("tp_btf/sock_recv_length")
int BPF_PROG(on_receive, struct sock *sock, int bytes, int flags)
{
	struct task_struct *task = current_task();
	struct thread *thread = bytes > 0 && !(flags & MSG_PEEK) ? target_thread(task) : NULL;

	if (!thread)
		return 0;

	const struct pt_regs *regs = user_registers(task);

	if (!is_read_call(SYSCALL_NUMBER(regs)))
		add_work(input_bytes, bytes);
	if (settings.tracks_sockets)
		note_received(thread, sock, track_socket(task, sock, hooked_inode(sock), 0), bytes);
	return 0;
}

SEC("tp_btf/sock_send_length")
int BPF_PROG(on_send, struct sock *sock, int bytes)
{
	struct task_struct *task = current_task();
	struct thread *thread = bytes > 0 && settings.tracks_sockets ? target_thread(task) : NULL;
	struct wire_socket *entry =
		thread ? track_socket(task, sock, hooked_inode(sock), destination_of(task)) : NULL;

	if (entry && note_sent(task, sock, entry, bytes))
		begin_request(ctx, thread, sock, entry);
	return 0;
}

struct messages {
	__u64 address, left, bytes;
};

static __always_inline bool add_message(struct messages *messages)
{
	__u32 length = 0;

	bpf_probe_read_user(&length, sizeof(length),
			    (void *)messages->address + MMSGHDR_LENGTH_OFFSET);
	messages->bytes += length;
	messages->address += MMSGHDR_BYTES;
	return !--messages->left;
}
DEFINE_LOOP(add_message, struct messages)

/* recvmmsg and sendmmsg return a count of messages, not of bytes. */
static __always_inline __u64 moved_bytes(const struct pt_regs *regs, __u64 call, __u64 result)
{
	if (call != SYS_RECVMMSG && call != SYS_SENDMMSG)
		return result;

	LOOP_STATE(struct messages, messages);

	if (!messages)
		return 0;
	*messages = (struct messages){ SYSCALL_ARG2(regs), .left = result };
	run_loop(MAX_MESSAGES, add_message, messages);
	return opaque(&messages->bytes);
}

/* Returns the socket's entry if the call sent a request. */
static __noinline struct wire_socket *note_call(struct thread *thread, struct sock *sock,
						struct pt_regs *regs, __u64 result)
{
	__u64 call = HOOKED_SYSCALL_NUMBER(regs), third = SYSCALL_ARG3(regs),
	      fourth = SYSCALL_ARG4(regs);
	bool is_recv = !is_send_call(call) && !is_read_call(call);

	barrier_var(third); /* the verifier allows no load from an address that is chosen */
	barrier_var(fourth);
	if (is_recv && (call == SYS_RECVMSG ? third : fourth) & MSG_PEEK)
		return NULL;

	__u64 bytes = moved_bytes(regs, call, result);

	if (is_recv)
		add_work(input_bytes, bytes);
	if (!settings.tracks_sockets)
		return NULL;

	struct task_struct *task = current_task();
	struct wire_socket *entry = track_socket(task, sock, inode_of(sock),
						 is_send_call(call) ? destination_of(task) : 0);

	if (entry && is_send_call(call))
		return note_sent(task, sock, entry, bytes);
	note_received(thread, sock, entry, bytes);
	return NULL;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_system_call, struct pt_regs *regs, long result)
{
	__u64 call = HOOKED_SYSCALL_NUMBER(regs);

	if (result <= 0 || !(call == SYS_RECVFROM || call == SYS_RECVMSG || call == SYS_RECVMMSG ||
			     is_send_call(call) || is_read_call(call)))
		return 0;

	struct task_struct *task = current_task();
	struct thread *thread = target_thread(task);
	struct sock *sock = thread ? socket_in(file_of(task, SYSCALL_ARG1(regs))) : NULL;
	struct wire_socket *entry = sock ? note_call(thread, sock, regs, result) : NULL;

	if (entry)
		begin_request(ctx, thread, sock, entry);
	return 0;
}
