#include "profile/waits/roles.h"

#include "base/text.h"
#include "profile/names.h"

#define MAX_DEPTH   48
#define ROLES_KNOWN (1U << 31)
#define NEVER_A_SITE                                                                               \
	(ROLE_TAKES_LOCK | ROLE_ENTERS_MONITOR | ROLE_QUEUES_ON_LATCH | ROLE_RELEASES_LOCK |       \
	 ROLE_PLUMBING | ROLE_ALLOCATES)

enum home {
	IN_KERNEL = 1 << 0,
	IN_SYSTEM = 1 << 1, /* a system library, or a language's own */
	IN_PROGRAM = 1 << 2,
	IN_USER_CODE = IN_SYSTEM | IN_PROGRAM,
};

/* Parts of symbols, with spaces between. One that must begin the symbol begins with ^, and a whole
 * one also ends with $. */
/* clang-format off */
static const struct {
	enum role role;
	unsigned homes;
	const char *parts;
} table[] = {
	{ ROLE_TAKES_LOCK, IN_KERNEL, "mutex_lock rwsem_down locks_lock fcntl_setlk flock futex_lock_pi" },
	{ ROLE_TAKES_LOCK, IN_USER_CODE,
	  "mutex_lock mutex_timedlock mutex_clocklock mutex_cond_lock lll_lock_wait pthread_rwlock_ "
	  "lock_contended read_contended write_contended lock_slow lock_shared_slow "
	  "lock_exclusive_slow LockSlow Lock::lock take_gil LWLockAcquire ^runtime.lock" },
	{ ROLE_TAKES_LOCK, IN_SYSTEM, "Lock.lock Lock.tryLock StampedLock.acquire" },
	{ ROLE_RUBY_LOCK, IN_SYSTEM,
	  "^Thread::Mutex#lock ^Thread::Mutex#synchronize ^Monitor#enter ^Monitor#synchronize" },
	{ ROLE_ENTERS_MONITOR, IN_SYSTEM,
	  "ObjectMonitor5enter ObjectMonitor6EnterI ObjectMonitor14enter_internal" },
	{ ROLE_QUEUES_ON_LATCH, IN_PROGRAM, "^ProcSleep ^WaitOnLock ^LockAcquire" },
	{ ROLE_RELEASES_LOCK, IN_USER_CODE,
	  "mutex_unlock lll_lock_wake rwlock_unlock Mutex4wake wake_writer unlock_slow UnlockSlow "
	  "ObjectMonitor4exit" },
	{ ROLE_AWAITS_SIGNAL, IN_USER_CODE,
	  "cond_wait cond_timedwait cond_clockwait sem_wait sem_timedwait sem_clockwait Condvar "
	  "6thread4park Parker atomic_wait ^runtime.notesleep ^runtime.notetsleep" },
	{ ROLE_SIGNALS, IN_USER_CODE, "cond_signal cond_broadcast sem_post Condvar" },
	{ ROLE_HAS_WORK, IN_USER_CODE,
	  "pthread_barrier_wait __atomic_futex_unsigned _Async_state_common Barrier4wait ^pg_sleep ^SyncRepWaitForLSN "
	  "^ConditionVariableSleep HikariPool.getConnection" },
	{ ROLE_HAS_WORK, IN_SYSTEM,
	  "FutureTask.awaitDone CompletableFuture.waitingGet CompletableFuture.timedGet "
	  "BlockingQueue.put Semaphore.acquire CyclicBarrier.await SafepointSynchronize5block "
	  "VMThread7execute ^Future.result ^Queue.put ^Semaphore.acquire ^Barrier.wait "
	  "^Thread::SizedQueue#push" },
	{ ROLE_AWAITS_WORK, IN_USER_CODE,
	  "^runtime.stopm ^runtime.sysmon ^runtime.netpoll ThreadPoolExecutor.getTask "
	  "ForkJoinPool.awaitWork" },
	{ ROLE_AWAITS_INPUT, IN_KERNEL,
	  "pipe_read eventfd_read timerfd_read signalfd_ inotify_read tty_read ^do_wait sigsuspend "
	  "sigtimedwait sys_pause _accept ^io_wq_worker ^io_sq_thread" },
	{ ROLE_PYTHON_LOCK, IN_SYSTEM, "PyThread_acquire_lock PyMutex_Lock" },
	{ ROLE_PLUMBING, IN_PROGRAM,
	  "^_start ^_ZNSt ^_ZNKSt ^_ZSt __gthread_ ^_ZN3std ^_ZN4core $LT$std.. ^runtime. ^syscall. "
	  "^runtime/ ^internal/ ^net. ^os. ^io. ^bufio. ^crypto/tls. ^WaitLatch ^WaitEventSetWait "
	  "^SetLatch ^ProcWakeup ^ProcLockWakeup ^ProcReleaseLocks ^LockRelease ^ResourceOwnerRelease" },
	{ ROLE_ALLOCATES, IN_USER_CODE,
	  "^malloc$ ^calloc$ ^realloc$ ^posix_memalign$ ^aligned_alloc$ ^memalign$ ^mmap$ ^mmap64$ ^__mmap "
	  "^mremap$ ^__mremap ^__libc_malloc ^__libc_calloc ^__libc_realloc ^_Znwm ^_Znam ^tc_new ^mi_new "
	  "^__rust_alloc ^__rust_realloc ^__rdl_ ^runtime.mallocgc ^runtime.newobject ^_ZN11AllocTracer" },
	{ ROLE_PLUMBING, IN_USER_CODE,
	  "^_ZN5alloc $LT$alloc.. ^_ZN9__gnu_cxx ^xmalloc$ ^xcalloc$ ^xrealloc$ ^xstrdup$ ^zmalloc ^ztry "
	  "^zcalloc ^zrealloc ^g_malloc ^g_realloc ^CRYPTO_malloc ^CRYPTO_zalloc ^sqlite3Malloc "
	  "^sqlite3DbMalloc ^sqlite3_malloc ^sqlite3Realloc ^sqlite3_realloc" },
	{ ROLE_PYTHON_QUEUE, IN_USER_CODE, "_SimpleQueue_get" },
	{ ROLE_RECEIVES, IN_PROGRAM, "4mpmc 4mpsc mpmc.. mpsc.." },
	{ ROLE_COLLECTS, IN_USER_CODE,
	  "^runtime.gcBgMarkWorker ^runtime.gcAssistAlloc ^runtime.bgsweep ^gc_collect_main ^gc_marks "
	  "^gc_sweep 4Heap14CollectGarbage ^zend_gc_collect" },
	{ ROLE_COLLECTS, IN_PROGRAM, "^[GC]" }, /* Ruby's, whose own names may have been stripped */
	{ ROLE_INTERRUPT, IN_KERNEL, "common_interrupt sysvec_ el1_interrupt el0_interrupt" },
	{ ROLE_SOFTIRQ, IN_KERNEL, "do_softirq handle_softirqs" },
	{ ROLE_TIMER, IN_KERNEL, "^hrtimer_wakeup hrtimer_run_queues ^call_timer_fn" },
	{ ROLE_NETWORK, IN_KERNEL, "^net_rx_action ^tcp_ ^udp_ ^sock_def_ ^sk_stream_" },
	{ ROLE_DISK, IN_KERNEL, "^bio_endio ^blk_update_request ^blk_mq_end_request iomap_dio_" },
};
/* clang-format on */

static bool has_part(const char *symbol, const char *parts)
{
	size_t size = strlen(symbol);

	for (size_t length; (length = strcspn(parts, " ")); parts += length + !!parts[length]) {
		bool is_whole = parts[length - 1] == '$';

		if (*parts == '^' ? !strncmp(symbol, parts + 1, length - 1 - is_whole) &&
					    (!is_whole || size == length - 2)
				  : !!memmem(symbol, size, parts, length))
			return true;
	}
	return false;
}

/* In Rust's newer mangling the first crate is the function's own, and has a hash before its name.
 */
static bool is_of_rust_library(const char *symbol)
{
	const char *crate = text_starts(symbol, "_R") ? strstr(symbol, "Cs") : NULL;
	const char *name = crate ? strchr(crate, '_') : NULL;

	return name && has_part(name, "^_3std ^_4core ^_5alloc");
}

static unsigned roles_of_symbol(const char *symbol, enum home home)
{
	unsigned found = home == IN_KERNEL ? 0 : ROLE_USER_CODE;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (table[i].homes & home && has_part(symbol, table[i].parts))
			found |= table[i].role;
	return found | (is_of_rust_library(symbol) ? ROLE_PLUMBING : 0);
}

static enum home home_of(const struct catalog_module *module)
{
	if (module->kind == MODULE_KERNEL)
		return IN_KERNEL;
	return module_is_system(module) ? IN_SYSTEM : IN_PROGRAM;
}

static unsigned roles_of_frame(struct roles *roles, uint32_t frame)
{
	const struct catalog *catalog = roles->catalog;
	uint32_t index = catalog->frames.items[frame].function;

	vec_extend(&roles->by_function, catalog->functions.count);
	if (!roles->by_function.items[index])
		roles->by_function.items[index] =
			ROLES_KNOWN |
			roles_of_symbol(catalog->functions.items[index].name,
					home_of(catalog_frame_module(catalog, frame)));
	return roles->by_function.items[index];
}

unsigned roles_of_stack(struct roles *roles, uint32_t stack)
{
	const struct catalog *catalog = roles->catalog;
	unsigned found = 0;
	bool has_met_script = false;

	for (int depth = 0; stack && depth < MAX_DEPTH;
	     depth++, stack = catalog->stacks.items[stack].parent) {
		uint32_t frame = catalog->stacks.items[stack].frame;
		const struct catalog_module *module = catalog_frame_module(catalog, frame);
		unsigned own = roles_of_frame(roles, frame);

		/*
		 * Ruby wakes a thread when its turn at the GVL comes, so the waker need not be the
		 * lock's holder. And `synchronize` stays on the stack while the lock is held.
		 */
		found |= own | (own & ROLE_RUBY_LOCK && !has_met_script ? ROLE_HAS_WORK : 0);
		has_met_script |= module->kind == MODULE_INTERPRETED;
		if (text_starts(path_name(module->path), "_queue."))
			found |= ROLE_PYTHON_QUEUE;
		if (module->kind != MODULE_INTERPRETED || module_is_runtime(module))
			continue;
		/* Python's queues and conditions are built on its locks, but in its own library. */
		if (found & ROLE_PYTHON_LOCK)
			found = (found & ~ROLE_PYTHON_LOCK) |
				(module_is_system(module) || found & ROLE_PYTHON_QUEUE
					 ? ROLE_AWAITS_SIGNAL
					 : ROLE_TAKES_LOCK);
		if (!module_is_system(module))
			break;
	}
	return found & ~ROLES_KNOWN;
}

/* Those of the innermost frame that names a cause. The code that was interrupted names none. */
static unsigned cause_of(struct roles *roles, uint32_t stack)
{
	const struct catalog *catalog = roles->catalog;

	for (int depth = 0; stack && depth < MAX_DEPTH;
	     depth++, stack = catalog->stacks.items[stack].parent) {
		unsigned found = roles_of_frame(roles, catalog->stacks.items[stack].frame);

		if (found & (ROLE_NETWORK | ROLE_DISK | ROLE_TIMER | ROLE_INTERRUPT | ROLE_SOFTIRQ))
			return found;
	}
	return 0;
}

const char *roles_interrupt(struct roles *roles, uint32_t stack, bool is_interrupt,
			    enum state state)
{
	unsigned found = roles_of_stack(roles, stack), cause = cause_of(roles, stack);

	/* A kernel thread may do an interrupt's work, and so may any thread as it leaves a call. */
	if (!is_interrupt && !(found & ROLE_SOFTIRQ) && found & ROLE_USER_CODE)
		return NULL;
	if (cause & ROLE_NETWORK)
		return "[network]";
	if (cause & ROLE_DISK)
		return "[disk]";
	if (cause & ROLE_TIMER)
		return "[timer]";
	if (!is_interrupt && !(found & ROLE_SOFTIRQ))
		return NULL;
	/* The kernel may hide its names. */
	return state == STATE_DISK ? "[disk]" : state == STATE_SLEEP ? "[timer]" : "[interrupt]";
}

#define MAX_ALLOCATOR_FRAMES 16

enum rank {
	RANK_NONE,
	RANK_KERNEL,
	RANK_RUNTIME,
	RANK_UNNAMED,
	RANK_LIBRARY,
	RANK_OWN,
};

static enum rank rank_of(struct roles *roles, uint32_t frame)
{
	const struct catalog *catalog = roles->catalog;
	const struct catalog_module *module = catalog_frame_module(catalog, frame);
	bool is_named = *catalog->functions.items[catalog->frames.items[frame].function].name;

	if (module->kind == MODULE_KERNEL)
		return RANK_KERNEL;
	if (module_is_runtime(module) || strstr(module->path, "/lib-dynload/") ||
	    roles_of_frame(roles, frame) & NEVER_A_SITE)
		return is_named ? RANK_RUNTIME : RANK_KERNEL;
	return !is_named ? RANK_UNNAMED : module_is_system(module) ? RANK_LIBRARY : RANK_OWN;
}

/* C++ and Rust inline their libraries' locks into the program's functions. */
static uint32_t own_level(const struct catalog *catalog, const struct catalog_frame *frame)
{
	uint32_t level = 0;

	while (level + 1 < frame->location_count &&
	       !(roles_of_symbol(catalog->locations.items[frame->first_location + level + 1].name,
				 IN_PROGRAM) &
		 NEVER_A_SITE))
		level++;
	return level;
}

static struct site site_of_rank(struct roles *roles, uint32_t stack, bool no_inline,
				enum rank enough)
{
	const struct catalog *catalog = roles->catalog;
	enum rank best = RANK_NONE;
	uint32_t site = 0;

	for (; stack && best < enough; stack = catalog->stacks.items[stack].parent) {
		uint32_t frame = catalog->stacks.items[stack].frame;
		enum rank rank = rank_of(roles, frame);

		if (rank > best && !(no_inline && catalog->frames.items[frame].is_inlined)) {
			best = rank;
			site = frame;
		}
	}
	return (struct site){ site, no_inline || best < RANK_OWN
					    ? 0
					    : own_level(catalog, &catalog->frames.items[site]) };
}

struct site roles_site(struct roles *roles, uint32_t stack, bool no_inline)
{
	return site_of_rank(roles, stack, no_inline, RANK_OWN);
}

struct site roles_allocation_site(struct roles *roles, uint32_t stack, bool no_inline)
{
	return site_of_rank(roles, stack, no_inline, RANK_LIBRARY);
}

struct site roles_own_site(struct roles *roles, uint32_t stack, bool no_inline)
{
	struct site site = roles_site(roles, stack, no_inline);

	return site.frame && rank_of(roles, site.frame) == RANK_OWN ? site : (struct site){};
}

static bool is_of_jvm(const struct catalog_module *module)
{
	return text_list_has("libjvm.so,[jvm]", path_name(module->path));
}

uint32_t roles_above_allocator(struct roles *roles, uint32_t stack)
{
	const struct catalog *catalog = roles->catalog;
	uint32_t above = stack;
	bool is_in_jvm = false;

	for (size_t depth = 0; stack && depth < MAX_ALLOCATOR_FRAMES; depth++) {
		const struct catalog_stack *at = &catalog->stacks.items[stack];
		bool allocates = roles_of_frame(roles, at->frame) & ROLE_ALLOCATES;

		is_in_jvm = (is_in_jvm || (allocates && !depth)) &&
			    is_of_jvm(catalog_frame_module(catalog, at->frame));
		stack = at->parent;
		if (stack && (allocates || is_in_jvm))
			above = stack;
		else if (rank_of(roles, at->frame) > RANK_RUNTIME)
			break;
	}
	return above;
}

void roles_release(struct roles *roles)
{
	vec_free(&roles->by_function);
}
