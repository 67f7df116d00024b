/* Building blocks for programs whose true profile is known. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Keeps a function whole and under its own name. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif

/* Placed after a call, keeps the caller on the stack. */
#define NO_TAIL_CALL() __asm__ volatile("")

#define INLINE static inline __attribute__((always_inline))

INLINE double clock_s(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

INLINE double now_s(void)
{
	return clock_s(CLOCK_MONOTONIC);
}

INLINE double thread_cpu_s(void)
{
	return clock_s(CLOCK_THREAD_CPUTIME_ID);
}

/* Each step waits for the last, so its cost does not depend on where the loop lies in memory. */
INLINE void steps(long count)
{
	unsigned long value = 1;

	for (long i = 0; i < count; i++) {
		value = value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

/* Uses that much CPU time in the calling function itself. */
INLINE void burn(double seconds)
{
	for (double end = thread_cpu_s() + seconds; thread_cpu_s() < end;)
		steps(100000);
}

INLINE double number_argument(int argc, char **argv, int index, double otherwise)
{
	return index < argc ? strtod(argv[index], NULL) : otherwise;
}
