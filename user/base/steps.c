#include "base/steps.h"

#include "base/clock.h"

static void tell(const struct steps *steps, const struct step *step)
{
	if (steps->listen)
		steps->listen(step);
}

size_t step_begin(struct steps *steps, const char *name, const char *command, const char *format,
		  ...)
{
	va_list args;

	va_start(args, format);
	vec_push(&steps->list,
		 { alloc_text(name), alloc_vprintf(format, args), alloc_text(command),
		   .unix_time_ns = clock_ns(CLOCK_REALTIME), .began_ns = monotonic_ns() });
	va_end(args);
	tell(steps, vec_last(&steps->list));
	return steps->list.count - 1;
}

void step_end(struct steps *steps, size_t number, const char *failure)
{
	struct step *step = &steps->list.items[number];

	step->failure = failure ? alloc_text(failure) : NULL;
	step->elapsed_ns = monotonic_ns() - step->began_ns;
	step->has_ended = true;
	tell(steps, step);
}

int step_result(struct steps *steps, size_t number, int result, const struct error *err)
{
	step_end(steps, number, result ? err->message : NULL);
	return result;
}

void steps_release(struct steps *steps)
{
	vec_each (step, &steps->list) {
		free(step->name);
		free(step->parameters);
		free(step->command);
		free(step->failure);
	}
	vec_free(&steps->list);
}
