/* The table of the target's peers, and which of them a socket leads to. */
#pragma once

#include "bpf/shared.bpf.h"
#include "bpf/sources/network.h"

#define PEER_PROBES 16

/* Where the parts of a struct sockaddr are. */
#define SOCKADDR_PATH_OFFSET 2
#define SOCKADDR_PORT_OFFSET 2
#define SOCKADDR_IPV4_OFFSET 4
#define SOCKADDR_IPV6_OFFSET 8
#define IPV6_BYTES           16
#define MAPPED_IPV4_OFFSET   12

/* The table is there once for each stripe of CPUs. Of all but the first only the totals are used.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, WIRE_PEERS); /* the loader sets the real size */
	__type(key, __u32);
	__type(value, struct wire_peer);
} peers SEC(".maps") __weak;

union hashed_address {
	struct wire_address address;
	__u64 words[sizeof(struct wire_address) / sizeof(__u64)];
};

static __always_inline struct wire_peer *peer_numbered(__u32 slot)
{
	return bpf_map_lookup_elem(&peers, &slot);
}

/* Where this CPU adds to the totals, so that many that talk to one peer do not fight over them. */
static __always_inline struct wire_peer *peer_stripe(__u32 slot)
{
	return peer_numbered(slot +
			     bpf_get_smp_processor_id() % settings.peer_stripes * WIRE_PEERS);
}

/* 0 for a socket of any other kind. */
static __always_inline enum wire_protocol protocol_of(struct sock *sock)
{
	__u16 family = BPF_CORE_READ(sock, __sk_common.skc_family),
	      type = BPF_CORE_READ(sock, sk_type);

	if (family == AF_UNIX)
		return bpf_core_type_exists(struct unix_sock) ? WIRE_UNIX : 0;
	if (family != AF_INET && family != AF_INET6)
		return 0;
	return type == SOCK_STREAM ? WIRE_TCP : type == SOCK_DGRAM ? WIRE_UDP : 0;
}

/* NULL if it has no name. */
static __always_inline struct unix_address *name_of(struct sock *sock)
{
	if (!bpf_core_type_exists(struct unix_sock))
		return NULL;
	return BPF_CORE_READ((struct unix_sock *)sock, addr);
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): it cannot follow libbpf's bit fields. */
/*
 * Whether the target serves on it. An accepted socket is known by what it inherits from its
 * listener: the backlog, or in the Unix domain the name. A UDP server has chosen its port.
 */
static __always_inline bool is_inbound(struct sock *sock, enum wire_protocol protocol)
{
	if (protocol == WIRE_UNIX)
		return name_of(sock);
	if (protocol == WIRE_TCP)
		return BPF_CORE_READ(sock, sk_max_ack_backlog);
	return !BPF_CORE_READ(sock, __sk_common.skc_dport) &&
	       BPF_CORE_READ_BITFIELD_PROBED(sock, sk_userlocks) & SOCK_BINDPORT_LOCK;
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

static __always_inline void read_path(struct wire_address *out, struct sock *sock)
{
	if (!bpf_core_type_exists(struct unix_sock))
		return;

	struct unix_address *name =
		name_of(out->is_inbound ? sock : BPF_CORE_READ((struct unix_sock *)sock, peer));
	__u64 length = (__u64)BPF_CORE_READ(name, len) - SOCKADDR_PATH_OFFSET;

	barrier_var(length);
	if (length <= sizeof(out->bytes))
		bpf_probe_read_kernel(out->bytes, length,
				      (void *)&name->name + SOCKADDR_PATH_OFFSET);
}

static __always_inline void mark_ipv4(struct wire_address *out)
{
	out->bytes[MAPPED_IPV4_OFFSET - 2] = out->bytes[MAPPED_IPV4_OFFSET - 1] = 0xff;
}

static __always_inline void read_internet_address(struct wire_address *out, struct sock *sock)
{
	__u16 port = BPF_CORE_READ(sock, __sk_common.skc_dport);

	if (!port)
		return;
	/* A client's port says nothing, and is another for each connection. */
	out->port = out->is_inbound ? 0 : port;
	if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr) &&
	    BPF_CORE_READ(sock, __sk_common.skc_family) == AF_INET6) {
		bpf_core_read(out->bytes, IPV6_BYTES, &sock->__sk_common.skc_v6_daddr);
		return;
	}
	mark_ipv4(out);
	bpf_core_read(out->bytes + MAPPED_IPV4_OFFSET, sizeof(__u32), &sock->__sk_common.skc_daddr);
}

/* From a struct sockaddr of the current task's. */
static __always_inline void read_destination(struct wire_address *out, const void *sockaddr)
{
	__u16 family = 0;

	bpf_probe_read_user(&family, sizeof(family), sockaddr);
	if (family == AF_UNIX) {
		bpf_probe_read_user(out->bytes, 1, sockaddr + SOCKADDR_PATH_OFFSET);
		/* An abstract name begins with a NUL. */
		if (out->bytes[0])
			bpf_probe_read_user_str(out->bytes, sizeof(out->bytes),
						sockaddr + SOCKADDR_PATH_OFFSET);
		else
			bpf_probe_read_user_str(out->bytes + 1, sizeof(out->bytes) - 1,
						sockaddr + SOCKADDR_PATH_OFFSET + 1);
		return;
	}
	if (family != AF_INET && family != AF_INET6)
		return;
	bpf_probe_read_user(&out->port, sizeof(out->port), sockaddr + SOCKADDR_PORT_OFFSET);
	if (family == AF_INET6) {
		bpf_probe_read_user(out->bytes, IPV6_BYTES, sockaddr + SOCKADDR_IPV6_OFFSET);
		return;
	}
	mark_ipv4(out);
	bpf_probe_read_user(out->bytes + MAPPED_IPV4_OFFSET, sizeof(__u32),
			    sockaddr + SOCKADDR_IPV4_OFFSET);
}

enum claim {
	CLAIM_REFUSED,
	CLAIM_OLD,
	CLAIM_NEW,
};

/* Returns an enum claim. */
__weak int claim_peer(__u32 slot, __u64 hash)
{
	struct wire_peer *peer = peer_numbered(slot);

	if (!peer)
		return CLAIM_REFUSED;
	if (!peer->hash && replace_if(&peer->hash, 0, hash, &peer->lock))
		return CLAIM_NEW;
	return peer->hash == hash ? CLAIM_OLD : CLAIM_REFUSED;
}

/*
 * The slot of a socket's peer. `destination` is 0, or a struct sockaddr to which the current task
 * is sending. A global function, so the kernel's objects come as numbers.
 */
__weak __u32 find_peer(__u64 task, __u64 sock_address, __u64 destination)
{
	struct sock *sock = (void *)sock_address;
	union hashed_address key = { .address.protocol = protocol_of(sock) };
	__u64 hash = 0;

	key.address.is_inbound = is_inbound(sock, key.address.protocol);
	copy_process_name(key.address.process_name, (void *)task);
	if (destination && !key.address.is_inbound)
		read_destination(&key.address, (void *)destination);
	else if (key.address.protocol == WIRE_UNIX)
		read_path(&key.address, sock);
	else
		read_internet_address(&key.address, sock);
#pragma unroll
	for (__u32 i = 0; i < sizeof(key.words) / sizeof(*key.words); i++)
		hash = (hash ^ hash >> 32 ^ key.words[i]) * HASH_MULTIPLIER;

	__u32 others = key.address.is_inbound ? WIRE_FIRST_INBOUND : 0;
	__u32 room = (key.address.is_inbound ? WIRE_INBOUND_PEERS : WIRE_FIRST_INBOUND) - 1;

	for (__u32 i = 0; i < PEER_PROBES; i++) {
		__u32 slot = others + 1 + ((hash >> 32) + i) % room;
		int claim = claim_peer(slot, hash | 1);
		struct wire_peer *peer = claim == CLAIM_NEW ? peer_numbered(slot) : NULL;

		if (peer) {
			bpf_probe_read_kernel(&peer->address, sizeof(peer->address), &key);
			barrier();
			peer->is_named = true;
		}
		if (claim)
			return slot;
	}
	return others;
}
