/* Judges which of the blocks whose frees were not seen are truly still there. */
#pragma once

#include "sources/heap/blocks.h"

/* It stands for so many times its drawn bytes. */
typedef void leak_visitor(void *context, const struct sample *sample, struct estimate scale,
			  bool is_unsure);

/* `mapped_bytes` is how much of the process's growth its mappings may explain. */
void leaks_each(const struct blocks *blocks, const struct pace *pace, double mapped_bytes,
		leak_visitor *visit, void *context);

/* Tells the pace at what rate the sure leaks would explain the process's growth. */
void leaks_fit_pace(const struct blocks *blocks, struct pace *pace, double mapped_bytes);
