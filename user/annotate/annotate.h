/* Annotates the functions that have a name. */
#pragma once

#include "annotate/annotation.h"

/* The profile must have been loaded by line and by address, and must outlive the result. */
struct annotations *annotations_new(const struct profile *profile,
				    const struct annotation_request *request, struct error *err);

void annotations_free(struct annotations *annotations);
DEFINE_CLEANUP(annotations)
