#include "capture/notes.h"

#include <stdarg.h>

#include "base/log.h"

void note(struct writer *writer, const char *format, ...)
{
	char text[RECORD_MAX_TEXT_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	log_warning("%s", text);
	writer_put(writer, &(struct record){ RECORD_NOTE, .note = { text } });
}
