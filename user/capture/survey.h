/*
 * Writes the facts of the machine and the target, and again whenever one is seen to have changed.
 */
#pragma once

#include "host/probe.h"
#include "recording/writer.h"

struct survey;

/* Writes the machine's facts. */
struct survey *survey_new(struct writer *writer);

void survey_put(struct survey *survey, const char *name, const char *value);

/* Writes the facts of the process that stands for the target, if it is still there. */
void survey_process(struct survey *survey, pid_t pid);

/* For the counters among the machine's facts. */
void survey_machine(struct survey *survey);

/* Probes where the process ran, and writes the results as of that time. A failure is a note. */
void survey_probe(struct survey *survey, uint64_t time_ns);

void survey_free(struct survey *survey);
