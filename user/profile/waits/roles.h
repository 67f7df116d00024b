/* What the functions on a stack say of a wait or a wakeup. They are known by their names. */
#pragma once

#include "profile/catalog.h"

/* A set of them has a bit for each. */
enum role {
	ROLE_TAKES_LOCK = 1 << 0,
	ROLE_ENTERS_MONITOR = 1 << 1,
	ROLE_QUEUES_ON_LATCH = 1 << 2, /* it waits for a lock, but in a poll */
	ROLE_RELEASES_LOCK = 1 << 3,
	ROLE_AWAITS_SIGNAL =
		1 << 4,         /* on a condition or a semaphore, for work or for anything else */
	ROLE_HAS_WORK = 1 << 5, /* it waits for a result, for room, or by its own choice */
	ROLE_AWAITS_WORK = 1 << 6,
	ROLE_AWAITS_INPUT = 1 << 7, /* in the kernel: from a pipe, a child, a signal or a client */
	ROLE_PYTHON_LOCK = 1 << 8,
	ROLE_PLUMBING = 1 << 9, /* it is never the function to name */
	ROLE_SOFTIRQ = 1 << 10,
	ROLE_TIMER = 1 << 11,
	ROLE_NETWORK = 1 << 12,
	ROLE_DISK = 1 << 13,
	ROLE_USER_CODE = 1 << 14,
	ROLE_SIGNALS = 1 << 15, /* a condition or a semaphore */
	ROLE_PYTHON_QUEUE = 1 << 16,
	ROLE_RECEIVES = 1 << 17, /* from a channel of Rust's */
	ROLE_INTERRUPT = 1 << 18,
	ROLE_COLLECTS = 1 << 19, /* garbage */
	ROLE_RUBY_LOCK = 1 << 20,
	ROLE_ALLOCATES = 1 << 21, /* it is an allocator, or hands its work straight to one */
};

/* Set the catalog, which must be complete, zero the rest, and end with roles_release. */
struct roles {
	const struct catalog *catalog;
	VEC(unsigned) by_function;
};

/* Those of the stack's innermost frames together. */
unsigned roles_of_stack(struct roles *roles, uint32_t stack);

/* Who ended a wait in that state, if it was no program: such as "[timer]". Otherwise NULL. */
const char *roles_interrupt(struct roles *roles, uint32_t stack, bool is_interrupt,
			    enum state state);

/* A frame, and a level of the calls that are inlined in it. */
struct site {
	uint32_t frame, level;
};

/* The innermost function of the program's own, or the nearest to one. The frame is 0 if none. */
struct site roles_site(struct roles *roles, uint32_t stack, bool no_inline);

/* The innermost named function, of the program's or a library's, that is no part of a runtime. */
struct site roles_allocation_site(struct roles *roles, uint32_t stack, bool no_inline);

/* As roles_site, but with no frame unless one is the program's own. */
struct site roles_own_site(struct roles *roles, uint32_t stack, bool no_inline);

/* The stack without the allocator's own frames. */
uint32_t roles_above_allocator(struct roles *roles, uint32_t stack);

void roles_release(struct roles *roles);
