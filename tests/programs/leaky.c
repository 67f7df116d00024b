/*
 * Leaks from one function, under a churn of blocks just like them from another. It prints the bytes
 * that each has allocated.
 * Usage: leaky SECONDS LEAKED_PER_S CHURNED_PER_S BLOCK_BYTES SLOTS
 * The churned blocks live in that many slots, each freed as its slot is filled again. A churn of -1
 * is as fast as it can go.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define STEP_NS 1000000
#define BATCH   16

static size_t block_bytes;
static void *volatile last_leaked;

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static __attribute__((noinline)) void leak(void)
{
	last_leaked = memset(malloc(block_bytes), 1, block_bytes);
}

static __attribute__((noinline)) void churn(void *volatile *slot)
{
	free(*slot);
	*slot = memset(malloc(block_bytes), 1, block_bytes);
}

int main(int argc, char **argv)
{
	if (argc != 6)
		return 2;

	double length_s = atof(argv[1]), leak_rate = atof(argv[2]), churn_rate = atof(argv[3]);
	double start_s = now_s(), leaked = 0, churned = 0;
	size_t count = strtoul(argv[5], NULL, 10), next = 0;
	void **slots = calloc(count, sizeof(*slots));

	block_bytes = strtoul(argv[4], NULL, 10);
	for (double elapsed_s; (elapsed_s = now_s() - start_s) < length_s;) {
		for (int i = 0; i < BATCH && (churn_rate < 0 || churned < churn_rate * elapsed_s);
		     i++) {
			churn(&slots[next++ % count]);
			churned += (double)block_bytes;
		}
		if (leaked < leak_rate * elapsed_s) {
			leak();
			leaked += (double)block_bytes;
		} else if (churn_rate >= 0 && churned >= churn_rate * elapsed_s) {
			nanosleep(&(struct timespec){ .tv_nsec = STEP_NS }, NULL);
		}
	}
	for (size_t i = 0; i < count; i++)
		free(slots[i]);
	free(slots);
	printf("%.0f %.0f\n", leaked, churned);
	return 0;
}
