#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/md5.h"
#include "base/text.h"
#include "symbols/sections.h"

#define DEBUG_FOLDER          "/usr/lib/debug"
#define MIN_GO_NOTE_BYTES     48
#define MAX_MINI_BYTES        (64U << 20)
#define MAX_CHECKSUMMED_BYTES (256U << 20)

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = {};

	for (size_t i = 0; i < MIN(size, MAX_BUILD_ID_BYTES); i++)
		sprintf(id.hex + 2 * i, "%02x", ((const uint8_t *)bytes)[i]);
	return id;
}

/* Before 1.24 Go gave a program only an ID of its own, which is a long text. */
static struct build_id go_build_id(Elf *elf)
{
	GElf_Shdr header;
	const Elf_Data *note = section_data(section_named(elf, ".note.go.buildid", &header));
	uint32_t digest[MD5_WORDS];

	/* A build may leave it empty, and then it tells none from another. */
	if (!note || note->d_size < MIN_GO_NOTE_BYTES)
		return (struct build_id){};
	return build_id_from(md5_buffer(note->d_buf, note->d_size, digest), sizeof(digest));
}

struct build_id build_id_of(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return size > 0 || !elf ? build_id_from(bytes, (size_t)size) : go_build_id(elf);
}

int open_regular(void *unused, const char *path)
{
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;

	(void)unused;
	/* The files of /proc, some of which are used up by reading, claim to be empty. */
	return handle < 0 || fstat(handle, &status) || !S_ISREG(status.st_mode) || !status.st_size
		       ? -1
		       : reopen_for_reading(handle);
}

int keep_if_built(int fd, const struct build_id *id)
{
	AUTO_CLOSE int candidate = fd;

	elf_version(EV_CURRENT);

	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	struct build_id found = build_id_of(elf);

	elf_end(elf);
	return *id->hex && text_equal(found.hex, id->hex) ? take_fd(&candidate) : -1;
}

int open_built(const char *path, const char *build_id)
{
	struct build_id id;

	snprintf(id.hex, sizeof(id.hex), "%s", build_id);
	return keep_if_built(open_regular(NULL, path), &id);
}

static int keep_if_checksum(int fd, uint32_t wanted)
{
	AUTO_CLOSE int candidate = fd;
	uint8_t block[1 << 16];
	uLong crc = 0;
	off_t at = 0;

	for (ssize_t got; fd >= 0 && at < MAX_CHECKSUMMED_BYTES &&
			  (got = pread(fd, block, sizeof(block), at)) > 0;
	     at += got)
		crc = crc32(crc, block, (uInt)got);
	return at && crc == wanted ? take_fd(&candidate) : -1;
}

int debug_file_by_id(const struct debug_search *search, const struct build_id *id)
{
	if (strlen(id->hex) <= 2)
		return -1;

	AUTO_FREE char *path =
		alloc_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id->hex, id->hex + 2);

	return keep_if_built(search->open(search->context, path), id);
}

int debug_file_open(const struct debug_search *search, Elf *elf)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_FOLDER, "" } };
	struct build_id id = build_id_of(elf);
	int fd = debug_file_by_id(search, &id);
	GElf_Word checksum;
	const char *link = fd < 0 ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;

	for (size_t i = 0; fd < 0 && link && !strchr(link, '/') && i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = alloc_printf("%s%.*s%s%s", places[i].before,
						    (int)(path_name(search->path) - search->path),
						    search->path, places[i].after, link);

		if (text_equal(path, search->path))
			continue;
		fd = search->open(search->context, path);
		fd = *id.hex ? keep_if_built(fd, &id) : keep_if_checksum(fd, checksum);
	}
	return fd;
}

void *mini_debug_info(Elf *elf, size_t *size)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(section_named(elf, ".gnu_debugdata", &header));
	/* Only the pages that are filled are ever touched. */
	AUTO_FREE uint8_t *image = data ? alloc_resized(NULL, MAX_MINI_BYTES, 1) : NULL;
	uint64_t memory_limit = 2 * MAX_MINI_BYTES;
	size_t used = 0;

	*size = 0;
	if (!data ||
	    lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &used, data->d_size,
				      image, size, MAX_MINI_BYTES) != LZMA_OK)
		return NULL;
	return TAKE(image);
}
