/* The two ways to ask NVIDIA's driver how its GPUs are used. Both may block. */
#pragma once

#include "base/util.h"

#define MAX_GPUS 64

struct gpu_figures {
	unsigned count;
	struct {
		double busy_percent, used_bytes; /* NAN where the GPU does not say */
	} gpus[MAX_GPUS];
};

/* Loads and starts the driver's library, for the rest of the process. A static build cannot. */
bool nvml_load(void);
bool nvml_ask(struct gpu_figures *figures);

bool nvidia_smi_ask(struct gpu_figures *figures);
