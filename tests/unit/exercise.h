/* Puts a recording through every command's code. The fuzzers share it, so it uses no Criterion. */
#pragma once

#include "profile/profile.h"

/* Each renders into nothing in all its formats, and is content if the file is refused. */
void exercise_report(const char *path, const struct profile_options *options);
void exercise_timeline(const char *path);
void exercise_dump(const char *path);
/* Compares the two, and diagnoses them. */
void exercise_analysis(const char *peer, const char *path);
