#include "base/alloc.h"

static void (*exhaustion_handler)(void);

void alloc_on_exhaustion(void (*handler)(void))
{
	exhaustion_handler = handler;
}

void alloc_exhausted(void)
{
	if (exhaustion_handler)
		exhaustion_handler();
	abort();
}

static void *checked(void *memory)
{
	if (!memory)
		alloc_exhausted();
	return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *alloc_resized(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *alloc_copy(const void *bytes, size_t size)
{
	void *copy = alloc_resized(NULL, size, 1);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *alloc_text(const char *text)
{
	return checked(strdup(text));
}

char *alloc_vprintf(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *alloc_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = alloc_vprintf(format, args);
	va_end(args);
	return text;
}
