/* Finding a source file, and telling whether it is the one that was compiled or run. */
#pragma once

#include "annotate/subject.h"

/*
 * The file has the lines that were sampled, in order. If a file that matches is found, this gives
 * them their texts and adds the lines around them. Otherwise it notes why not.
 */
void source_file_read(struct subject *subject, struct annotated_file *file);
