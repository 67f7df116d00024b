/*
 * Allocates in every way that C has. Each function named keep_* leaves 1 MB behind, and each named
 * drop_* leaves nothing. The child of a fork keeps its own; what is kept before the exec goes with
 * it.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCKS      20
#define BLOCK_BYTES 50000UL
#define KEPT_BYTES  (BLOCKS * BLOCK_BYTES)

/* The line's number keeps the compiler from folding functions that are alike. */
#define EACH_BLOCK(name, expression)                                                               \
	static __attribute__((noinline)) void name(void)                                           \
	{                                                                                          \
		last_line = __LINE__;                                                              \
		for (volatile int i = 0; i < BLOCKS; i++)                                          \
			blocks[i] = (expression);                                                  \
	}

static void *volatile blocks[BLOCKS];
static volatile int last_line;

static inline __attribute__((always_inline)) void *aligned_block(void)
{
	void *block;

	return posix_memalign(&block, 256, BLOCK_BYTES) ? NULL : block;
}

EACH_BLOCK(keep_malloc, malloc(BLOCK_BYTES))
EACH_BLOCK(keep_calloc, calloc(BLOCK_BYTES / 100, 100))
EACH_BLOCK(keep_posix_memalign, aligned_block())
EACH_BLOCK(keep_aligned_alloc, aligned_alloc(16, BLOCK_BYTES))
EACH_BLOCK(drop_by_realloc, malloc(BLOCK_BYTES / 10))
EACH_BLOCK(keep_realloc, realloc(blocks[i], BLOCK_BYTES))
EACH_BLOCK(drop_on_another_thread, malloc(BLOCK_BYTES))
EACH_BLOCK(drop_by_exec, malloc(BLOCK_BYTES))
EACH_BLOCK(keep_in_child, malloc(BLOCK_BYTES))

static void *free_all(void *unused)
{
	for (int i = 0; i < BLOCKS; i++)
		free(blocks[i]);
	return unused;
}

static __attribute__((noinline)) void keep_large(void)
{
	blocks[0] = malloc(KEPT_BYTES);
}

static __attribute__((noinline)) void drop_large(void)
{
	blocks[0] = malloc(KEPT_BYTES);
	free(blocks[0]);
	blocks[0] = NULL;
}

/* It gives back the middle of what it maps. */
static __attribute__((noinline)) void keep_mmap(void)
{
	const size_t mib = 1 << 20;
	char *start = mmap(NULL, KEPT_BYTES + mib, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	munmap(start + mib / 2, mib);
	blocks[0] = start;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 1) {
		drop_by_exec();
		execl("/proc/self/exe", argv[0], "again", NULL);
		return 1;
	}
	keep_malloc();
	keep_calloc();
	keep_posix_memalign();
	keep_aligned_alloc();
	drop_by_realloc();
	keep_realloc();
	keep_large();
	drop_large();
	keep_mmap();
	drop_on_another_thread();
	pthread_create(&thread, NULL, free_all, NULL);
	pthread_join(thread, NULL);
	if (!fork()) {
		usleep(300000); /* for its probes */
		keep_in_child();
	}
	wait(NULL);
	return 0;
}
