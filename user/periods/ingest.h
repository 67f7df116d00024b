/* One request to Pyroscope's /ingest, by libcurl. That is loaded only for this. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

struct push_options {
	const char *url;
	const char *token_path, *ca_path, *tenant; /* each may be NULL */
	const char *service, *node;                /* unless labels give others */
	struct text_list labels;                   /* each KEY=VALUE */
};

/* A gzipped pprof profile. */
struct push_body {
	uint64_t unix_time_ns, duration_ns;
	char *bytes;
	size_t size;
};

enum delivery {
	DELIVERED,
	FAILED,  /* it may work later */
	REFUSED, /* the server will never take this profile */
};

struct ingest;

/* Checks all that it can without the server. Borrows the options. */
struct ingest *ingest_new(const struct push_options *options, struct error *err);

/* Gives up at the deadline, which another thread may bring forward. */
enum delivery ingest_send(struct ingest *ingest, const struct push_body *body,
			  const _Atomic uint64_t *deadline_ns, struct error *err);

void ingest_free(struct ingest *ingest);
DEFINE_CLEANUP(ingest)
