/*
 * shares [SECONDS]: parse causes 70% of the CPU time and compress 30%. Both spend it in checksum,
 * and call it equally often, so a profiler that shares time by calls would say 50% each.
 */
#include "work.h"

static DISTINCT void checksum(long bytes)
{
	steps(bytes);
}

static DISTINCT void parse(void)
{
	checksum(700000);
	NO_TAIL_CALL();
}

static DISTINCT void compress(void)
{
	checksum(300000);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	double seconds = number_argument(argc, argv, 1, 1);

	while (thread_cpu_s() < seconds) {
		parse();
		compress();
	}
	return 0;
}
