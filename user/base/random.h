/* Bit mixing, and a small seeded generator built on it (SplitMix64). Not for secrets. */
#pragma once

#include <stdint.h>

static inline uint64_t mix64(uint64_t bits)
{
	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return bits ^ (bits >> 31);
}

static inline uint64_t random_next(uint64_t *state)
{
	return mix64(*state += 0x9e3779b97f4a7c15);
}

static inline double random_between(uint64_t *state, double low, double high)
{
	return low + (high - low) * (double)(random_next(state) >> 11) * 0x1p-53;
}
