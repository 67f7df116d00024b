/* periodic HZ SECONDS [sleep]: each cycle is 30% early and 70% late, or asleep in place of late. */
#include "work.h"

static DISTINCT void early(double until_s)
{
	while (now_s() < until_s)
		steps(2000);
}

static DISTINCT void late(double until_s)
{
	while (now_s() < until_s)
		steps(2000);
}

static void sleep_until(double until_s)
{
	struct timespec until = { (time_t)until_s,
				  (long)((until_s - (double)(time_t)until_s) * 1e9) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

int main(int argc, char **argv)
{
	double rate_hz = number_argument(argc, argv, 1, 100), start_s = now_s();
	int cycles = (int)(number_argument(argc, argv, 2, 1) * rate_hz);

	for (int cycle = 0; cycle < cycles; cycle++) {
		early(start_s + (cycle + 0.3) / rate_hz);
		(argc > 3 ? sleep_until : late)(start_s + (cycle + 1) / rate_hz);
	}
	printf("%f\n", thread_cpu_s());
	return 0;
}
