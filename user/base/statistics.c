#include "base/statistics.h"

#include <math.h>

/* For a normal distribution, the standard deviation over the median absolute deviation. */
#define MAD_SCALE 1.4826

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

void sort_numbers(double *values, size_t count)
{
	if (count)
		qsort(values, count, sizeof(*values), compare_numbers);
}

double quantile_of(const double *sorted, size_t count, double fraction)
{
	if (!count)
		return NAN;

	double place = fraction * (double)(count - 1);
	size_t below = (size_t)place, above = MIN(below + 1, count - 1);

	return sorted[below] + (place - (double)below) * (sorted[above] - sorted[below]);
}

double median_of(double *values, size_t count)
{
	sort_numbers(values, count);
	return quantile_of(values, count, 0.5);
}

double robust_deviation(double *values, size_t count, double centre)
{
	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i] - centre);
	return MAD_SCALE * median_of(values, count);
}

double normal_threshold(double chance)
{
	double low = -10, high = 10;

	while (high - low > 1e-6) {
		double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) / 2 > chance ? &low : &high) = middle;
	}
	return low;
}

double small_sample_factor(size_t batches)
{
	/* Student's t at 97.5%, by degrees of freedom; beyond the table, its expansion in 1/n. */
	static const double student[] = { 12.71, 4.30, 3.18, 2.78 };
	double freedom = (double)batches - 1;

	if (batches < 2)
		return NAN;
	if (batches - 2 < ARRAY_SIZE(student))
		return student[batches - 2] / Z_95;
	return 1 + (2.37 / freedom + 3 / (freedom * freedom)) / Z_95;
}
