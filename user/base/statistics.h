/* The few statistics that probes and comparisons need. */
#pragma once

#include "base/util.h"

/* How many standard deviations a 95% interval reaches on each side. */
#define Z_95 1.96

void sort_numbers(double *values, size_t count);

/* Of sorted values, interpolating between neighbours. NAN if there are none. */
double quantile_of(const double *sorted, size_t count, double fraction);

/* Reorders the values. */
double median_of(double *values, size_t count);

/*
 * A standard deviation that outliers do not sway, from the median distance to the centre.
 * Overwrites the values.
 */
double robust_deviation(double *values, size_t count, double centre);

/* How many standard deviations above its mean a normal variable is with that chance. */
double normal_threshold(double chance);

/* What a standard error from that many batches must be multiplied by to be used with Z_95. */
double small_sample_factor(size_t batches);
