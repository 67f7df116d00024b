/*
 * gaps [SECONDS]: reads the clock over and over, under 30 frames that hold 7 KiB of stack. Prints
 * the microseconds of each second that it lost to interrupts, which show as gaps between readings.
 */
#include <sched.h>

#include "work.h"

#define DEPTH       30
#define FRAME_BYTES 224
/* A shorter gap is the loop's own. In a longer one, another thread or machine had the CPU. */
#define MIN_GAP_S 0.5e-6
#define MAX_GAP_S 200e-6

static DISTINCT double watch_clock(double seconds)
{
	double lost_s = 0, watched_s = 0, last_s = now_s();

	while (watched_s < seconds) {
		double gap_s = now_s() - last_s;

		last_s += gap_s;
		if (gap_s > MAX_GAP_S)
			continue;
		watched_s += gap_s;
		if (gap_s > MIN_GAP_S)
			lost_s += gap_s;
	}
	return lost_s / watched_s;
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
	printf("%.1f\n", descend(DEPTH, number_argument(argc, argv, 1, 1)) * 1e6);
	return 0;
}
