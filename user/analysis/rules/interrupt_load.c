/*
 * Interrupts make all work more expensive. Most kernels charge them to whoever was running, so only
 * their rate shows it.
 */
#include "analysis/rules/rules.h"

/* More than any interrupt costs, even in a virtual machine. */
#define MAX_INTERRUPT_S 100e-6
#define MIN_FACTOR      1.15
#define STORM_RATIO     3.2

void rule_interrupt_load(struct rule_context *context)
{
	const struct standing *of = context->of, *cpu = &of[METRIC_CPU];
	double cores = context->summary->state_s[STATE_CPU] / context->summary->duration_s;
	double taken = fmax(of[METRIC_INTERRUPTS].is_high
				    ? excess(context, METRIC_INTERRUPTS) * MAX_INTERRUPT_S / cores
				    : 0,
			    of[METRIC_IRQ].is_high ? 2 * excess(context, METRIC_IRQ) : 0);
	double factor = taken < 1 ? fmin(1 / (1 - taken), cpu->ratio) : cpu->ratio;

	if (!of[METRIC_INTERRUPTS].is_known)
		return;
	/*
	 * A program that does more of one thing may cause interrupts, but they slow everything
	 * alike, or else show in the kernel's functions. Their time is no proof alone: most kernels
	 * sample it at the tick, which can fall into step with a periodic program.
	 */
	if (context->shift.is_concentrated &&
	    !(of[METRIC_IRQ].is_high && shift_is_in_kernel(&context->shift)))
		factor = fmin(factor, context->shift.rest_ratio);
	/* A slow core is a better reason than some thousands of interrupts. */
	if (of[METRIC_SLOWEST_CORE].is_high && !of[METRIC_IRQ].is_high &&
	    of[METRIC_INTERRUPTS].ratio < STORM_RATIO)
		factor = 1;
	if (!has_cpu_left(context) || factor < MIN_FACTOR) {
		rule_out(context, phrase(context, "interrupts come at %s",
					 contrast(context, METRIC_INTERRUPTS)));
		return;
	}
	blame(context,
	      (struct cause){
		      .size = claim_cpu(context, factor),
		      .is_of_cpu = true,
		      .summary = "interrupts take its CPU time",
		      .next_step =
			      "find their source with `watch -d cat /proc/interrupts`; stop it, or steer it to other cores",
	      });
	cite(context, METRIC_INTERRUPTS, NULL);
	if (of[METRIC_IRQ].is_high)
		cite(context, METRIC_IRQ, NULL);
}
