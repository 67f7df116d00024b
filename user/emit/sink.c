#include "emit/sink.h"

static void put_in_file(void *writer, const struct record *record)
{
	writer_put(writer, record);
}

static bool flush_file(void *writer)
{
	struct error ignored;

	writer_flush(writer);
	return !writer_check(writer, &ignored);
}

struct sink file_sink(struct writer *writer)
{
	return (struct sink){ put_in_file, flush_file, .context = writer };
}
