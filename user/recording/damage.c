#include "recording/damage.h"

#include <inttypes.h>

#include "base/text.h"

void damage_add(struct damage *damage, struct flaw flaw)
{
	struct flaw *last = &damage->last;

	if (!damage->skipped_bytes)
		damage->first_offset = flaw.offset;
	damage->skipped_bytes += flaw.size_bytes;
	damage->missing_chunks += flaw.chunks;
	damage->unfinished |= flaw.kind == FLAW_NO_END;
	if (damage->flaw_count && flaw.kind == FLAW_BYTES && last->kind == FLAW_BYTES &&
	    last->offset + last->size_bytes == flaw.offset) {
		last->size_bytes += flaw.size_bytes;
	} else {
		*last = flaw;
		damage->flaw_count++;
	}
	if (damage->flaw_count <= MAX_FLAWS)
		damage->flaws[damage->flaw_count - 1] = *last;
}

char *damage_warning(const struct damage *damage, const char *path, uint64_t file_bytes)
{
	bool only_tail = damage->first_offset + damage->skipped_bytes == file_bytes;

	if (damage->unfinished && !damage->missing_chunks && (only_tail || !damage->skipped_bytes))
		return alloc_printf(
			"%s is incomplete: it is still being written, its recorder was killed, or its end is cut off or damaged; using what is readable",
			path);
	if (damage->skipped_bytes)
		return alloc_printf("%s is damaged: skipped %" PRIu64
				    " byte%s, the first at offset %" PRIu64
				    "; using what is readable",
				    path, damage->skipped_bytes, plural(damage->skipped_bytes),
				    damage->first_offset);
	if (damage->missing_chunks)
		return alloc_printf("%s is damaged: it lacks %" PRIu64
				    " chunk%s; using what is readable",
				    path, damage->missing_chunks, plural(damage->missing_chunks));
	return NULL;
}
