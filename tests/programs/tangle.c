/* tangle: a third of the time each in a cycle, in a function that calls itself, and in qsort. */
#include "work.h"

static DISTINCT void pong(int depth);

static DISTINCT void ping(int depth)
{
	if (depth)
		pong(depth - 1);
	else
		burn(0.4);
	NO_TAIL_CALL();
}

static DISTINCT void pong(int depth)
{
	ping(depth);
	NO_TAIL_CALL();
}

static DISTINCT void spiral(int depth)
{
	if (depth)
		spiral(depth - 1);
	else
		burn(0.4);
	NO_TAIL_CALL();
}

static DISTINCT int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static DISTINCT void sort_numbers(void)
{
	static int numbers[4096];

	for (double end = thread_cpu_s() + 0.4; thread_cpu_s() < end;)
		qsort(numbers, sizeof(numbers) / sizeof(numbers[0]), sizeof(numbers[0]), compare);
}

int main(void)
{
	ping(5);
	spiral(10);
	sort_numbers();
	return 0;
}
