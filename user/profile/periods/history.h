/* A node's own earlier hours, to judge it against. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

/* The start of what is judged in a folder of periods, unless the user says. */
#define USUAL_WINDOW "-5m"

/*
 * If the one path is that of a folder of periods, replaces it with its window and with others as
 * long, spread over the time before. The new paths go in `texts`. Fails if there is no such time.
 */
int history_list(struct text_list *paths, struct intern *texts, struct error *err);
