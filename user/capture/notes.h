#pragma once

#include "recording/writer.h"

/* Warns the user now, and keeps the warning in the recording for whoever reads its report. */
void note(struct writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
