#include "sources/sources.h"

extern const struct event_source cpu_source, waits_source, io_source, memory_source, work_source,
	network_source, kafka_source, calls_source, events_source, heap_source, titles_source,
	timeline_source;

/* The timeline comes last, since it shows what the others have added up. */
const struct event_source *const sources[MAX_SOURCES] = {
	&cpu_source,    &waits_source,   &io_source,     &memory_source,
	&work_source,   &network_source, &kafka_source,  &calls_source,
	&events_source, &heap_source,    &titles_source, &timeline_source,
};

struct feature_list sources_features(void)
{
	struct feature_list list = {};

	for (const struct event_source *const *source = sources; *source; source++)
		for (size_t i = 0; i < (*source)->feature_count; i++)
			features_add(&list, &(*source)->features[i]);
	return list;
}
