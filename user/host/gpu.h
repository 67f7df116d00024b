/*
 * The use of NVIDIA GPUs, through NVML or, where that cannot be loaded, nvidia-smi. Either can take
 * seconds or hang, so a thread of the object's own asks them. Having no GPU is no error.
 */
#pragma once

#include "host/meters.h"

struct gpus;

struct gpus *gpus_new(void);

/* Sends the latest figures, unless they are stale. */
void gpus_read(struct gpus *gpus, const struct meter_sink *sink);

/* Does not wait for a driver that hangs. */
void gpus_free(struct gpus *gpus);
