#include "host/gpu.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "host/nvidia.h"

#define ASK_EVERY_US 400000
#define STALE_NS     (2 * NS_PER_S)

/* The last of the caller and the thread to let go of it frees it. */
struct gpus {
	_Atomic int holders;
	pthread_mutex_t lock; /* guards the rest */
	struct gpu_figures figures;
	uint64_t figures_ns;
};

void gpus_free(struct gpus *gpus)
{
	if (gpus && !--gpus->holders)
		free(gpus);
}

static void *keep_asking(void *context)
{
	struct gpus *gpus = context;
	bool (*ask)(struct gpu_figures *) = nvml_load() ? nvml_ask : nvidia_smi_ask;
	struct gpu_figures figures;

	for (bool has_answered = false; gpus->holders > 1; usleep(ASK_EVERY_US)) {
		if (!ask(&figures)) {
			if (!has_answered)
				break;
			continue;
		}
		has_answered = true;
		pthread_mutex_lock(&gpus->lock);
		gpus->figures = figures;
		gpus->figures_ns = monotonic_ns();
		pthread_mutex_unlock(&gpus->lock);
	}
	gpus_free(gpus);
	return NULL;
}

struct gpus *gpus_new(void)
{
	struct gpus *gpus = alloc_zeroed(1, sizeof(*gpus));
	pthread_t thread;

	pthread_mutex_init(&gpus->lock, NULL);
	gpus->holders = 2;
	if (pthread_create(&thread, NULL, keep_asking, gpus))
		gpus->holders--;
	else
		pthread_detach(thread);
	return gpus;
}

void gpus_read(struct gpus *gpus, const struct meter_sink *sink)
{
	pthread_mutex_lock(&gpus->lock);

	struct gpu_figures figures = gpus->figures;
	bool is_fresh = monotonic_ns() - gpus->figures_ns < STALE_NS;

	pthread_mutex_unlock(&gpus->lock);
	for (unsigned i = 0; is_fresh && i < figures.count; i++) {
		meter_emit(sink, "%", figures.gpus[i].busy_percent, "gpu.%u.utilisation", i);
		meter_emit(sink, "bytes", figures.gpus[i].used_bytes, "gpu.%u.memory", i);
	}
}
