/* Sends profiles to a server on a thread of its own, and keeps a bounded backlog while that fails.
 */
#pragma once

#include "periods/ingest.h"
#include "render/profile/prometheus.h"

struct pusher;

/* Borrows the options. */
struct pusher *pusher_new(const struct push_options *options, struct error *err);

/* Takes the bytes, and never waits. A body that has none counts as dropped. */
void pusher_add(struct pusher *pusher, struct push_body body);

struct push_counts pusher_counts(struct pusher *pusher);

/* Gives the backlog a few seconds more, and warns of all that was dropped. */
void pusher_free(struct pusher *pusher);
