#include "base/error.h"

#include <errno.h>
#include <stdarg.h>

void error_set(struct error *err, int code, const char *format, ...)
{
	va_list args;

	err->code = code > 0 ? code : EIO;
	errno = err->code;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
}
