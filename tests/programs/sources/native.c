/* native [SECONDS]: time in an inlined function, a cold piece, a clone and a call through the PLT.
 */
#include "../work.h"

INLINE void inlined(double seconds)
{
	burn(seconds); /* line 7 */
}

static DISTINCT void outer(double seconds)
{
	inlined(seconds); /* line 12 */
}

static __attribute__((noinline, cold)) void complain(void)
{
	NO_TAIL_CALL();
}

void rarely(double seconds);

DISTINCT void rarely(double seconds)
{
	if (seconds < 1000) {
		complain();
		burn(seconds);
	}
}

static __attribute__((noinline)) void cloned(const double *seconds, int factor)
{
	burn(*seconds * factor);
}

static DISTINCT void call_library(double seconds)
{
	for (double end = thread_cpu_s() + seconds; thread_cpu_s() < end;)
		for (long i = 0; i < 100000; i++)
			__asm__ volatile("" : : "r"(labs(i)));
}

int main(int argc, char **argv)
{
	double seconds = number_argument(argc, argv, 1, 0.15);

	outer(seconds);
	rarely(seconds);
	cloned(&seconds, 1);
	call_library(seconds);
	return 0;
}
