/* Where a recorder's records go. Only one thread calls it. */
#pragma once

#include "recording/writer.h"

struct sink {
	void (*put)(void *context, const struct record *record);
	/* Sends what has been put on its way. Returns false once records are being dropped. */
	bool (*flush)(void *context);
	void *context;

	/* Only for one that cuts the records into periods. Times are the recording's. */
	bool (*is_due)(void *context, uint64_t time_ns);
	/* Ends a period at the last record of progress. Returns whether it has dropped definitions,
	 * all but those that the period used: then the recorder must define everything anew. */
	bool (*cut)(void *context);
};

/* A recording's file. It borrows the writer. */
struct sink file_sink(struct writer *writer);
