/*
 * The timers that take samples.
 *
 * One timer with a fixed period falls into step with any program whose own period is related to
 * it, and then sees the same instant of every cycle. So each CPU has two timers whose rates add up
 * to the one asked for, and the split between them is drawn again and again at random. Every sample
 * still stands for the same time, and no period stays in step for longer than one draw.
 */
#pragma once

#include "base/error.h"

#define TIMERS_MAX_RATE_HZ 10000

struct timers;

/* The timers run the program, and are stopped at first. */
struct timers *timers_open(uint32_t rate_hz, int program_fd, struct error *err);

void timers_start(struct timers *timers);
/* Draws a new split if one is due. Returns when to call again. */
uint64_t timers_shuffle(struct timers *timers, uint64_t now_ns);
void timers_stop(struct timers *timers);

void timers_free(struct timers *timers);
DEFINE_CLEANUP(timers)
