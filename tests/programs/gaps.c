/*
 * gaps [SECONDS [DEPTH]]: reads the clock over and over, under 30 frames that hold 7 KiB of stack.
 * Prints the microseconds of each second that it lost to interrupts, which show as gaps between
 * readings. The ticks of the kernel and of a hypervisor cost as much as a profiler does, and would
 * only add noise. They keep their place in the millisecond, so its worst parts are left out.
 */
#include <sched.h>

#include "work.h"

#define DEPTH       30
#define FRAME_BYTES 224
/* A shorter gap is the loop's own. In a longer one, another thread or machine had the CPU. */
#define MIN_GAP_S   0.5e-6
#define MAX_GAP_S   200e-6
#define PARTS       50
#define WORST_PARTS 6

static int compare(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static DISTINCT double watch_clock(double seconds)
{
	static double lost_s[PARTS];
	double watched_s = 0, last_s = now_s(), sum_s = 0;

	while (watched_s < seconds) {
		double gap_s = now_s() - last_s;

		if (gap_s > MIN_GAP_S && gap_s <= MAX_GAP_S)
			lost_s[(long)(last_s * 1e3 * PARTS) % PARTS] += gap_s;
		watched_s += gap_s <= MAX_GAP_S ? gap_s : 0;
		last_s += gap_s;
	}
	qsort(lost_s, PARTS, sizeof(*lost_s), compare);
	for (int i = 0; i < PARTS - WORST_PARTS; i++)
		sum_s += lost_s[i];
	return sum_s / (PARTS - WORST_PARTS) * PARTS / watched_s;
}

static DISTINCT double descend(int depth, double seconds)
{
	char frame[FRAME_BYTES] = {};
	double lost = depth ? descend(depth - 1, seconds) : watch_clock(seconds);

	__asm__ volatile("" : : "r"(frame) : "memory");
	return lost;
}

int main(int argc, char **argv)
{
	cpu_set_t one = {};

	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		return 1;
	printf("%.1f\n", descend((int)number_argument(argc, argv, 2, DEPTH),
				 number_argument(argc, argv, 1, 1)) *
				 1e6);
	return 0;
}
