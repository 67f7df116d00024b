/* What one recording's frames are in the profile: each is a function, and any inlined in it. */
#pragma once

#include "profile/builder.h"

struct translation;

struct translation *translation_new(struct builder *builder, const struct catalog *catalog);

/* How many of the profile's functions the frame stands for. */
uint32_t translation_depth(const struct translation *translation, uint32_t frame);

/* The profile's function at a level of the frame, from 0 for the outermost. */
uint32_t translation_function(struct translation *translation, uint32_t index, uint32_t level);

/* Whether the frame is a piece split off the function of the frame that calls it. */
bool translation_continues(const struct translation *translation, uint32_t frame, uint32_t caller);

void translation_free(struct translation *translation);
DEFINE_CLEANUP(translation)
