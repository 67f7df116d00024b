/* What the fuzz targets share. A target states what must hold with assert. */
#pragma once

#include <assert.h>

#include "base/buffer.h"

/* libFuzzer calls the first, and the other two where a target has them. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned number);
/* libFuzzer's own mutation. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

struct memory_file {
	int fd;
	char path[32];
};

struct memory_file memory_file_of(const void *bytes, size_t size);
void memory_file_release(struct memory_file *file);

/* Appends a whole recording whose one chunk has these records. */
void wrap_records(struct buffer *file, const uint8_t *records, size_t size);
