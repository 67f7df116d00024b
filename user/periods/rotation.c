#include "periods/rotation.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "profile/periods/folder.h"
#include "recording/chunk.h"
#include "recording/reader.h"

struct own_file {
	uint64_t time_ns; /* in its name */
	ino_t inode;
};

struct rotation {
	struct rotation_options options;
	struct exporter *exporter;
	int folder, file;           /* the second is that of the period that is being written */
	VEC(struct own_file) files; /* oldest first */
	uint64_t last_ns;
	bool is_failing;
};

/* A copy from another node has the same kind of name. A recorder that was killed may have left an
 * empty one. */
static bool is_own(const struct rotation *rotation, const char *path, const struct stat *status)
{
	struct error ignored;
	CLEANUP(reader_cleanup) struct reader *reader = reader_open(path, &ignored);
	struct record record;

	if (!reader)
		return !status->st_size || is_recording(path);
	return reader_next(reader, &record) && record.type == RECORD_START &&
	       record.start.extent == EXTENT_PERIOD &&
	       text_equal(record.start.node, rotation->options.node);
}

static void find_own_files(struct rotation *rotation)
{
	AUTO_FREE char *folder = alloc_printf("/proc/self/fd/%d", rotation->folder);
	CLEANUP(period_files_release) struct period_files files = period_files_list(folder, true);
	struct stat status;

	vec_each (file, &files) {
		if (lstat(file->path, &status) || !S_ISREG(status.st_mode) ||
		    !is_own(rotation, file->path, &status))
			continue;
		vec_push(&rotation->files, { file->start_ns, status.st_ino });
		rotation->last_ns = file->start_ns;
	}
}

static int open_folder(const struct rotation_options *options, struct error *err)
{
	const struct creation creation = { options->folder, "-o", options->owner,
					   .makes_folders = true };
	AUTO_CLOSE int handle = creation_open_folder(&creation, options->folder, err);
	AUTO_CLOSE int fd = handle < 0 ? -1 : openat(handle, ".", O_DIRECTORY | O_CLOEXEC);

	if (handle < 0)
		return handle;
	if (fd < 0 || faccessat(fd, ".", W_OK, AT_EACCESS))
		return fail(err, errno,
			    "cannot keep recordings in %s: %m. With --rotate, -o names a folder",
			    options->folder);
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return fail(err, EBUSY,
			    "another recorder is writing in %s; choose another folder with -o",
			    options->folder);
	return take_fd(&fd);
}

struct rotation *rotation_open(const struct rotation_options *options, struct exporter *exporter,
			       struct error *err)
{
	struct rotation rotation = { *options, exporter, open_folder(options, err), .file = -1 };

	if (rotation.folder < 0)
		return NULL;
	find_own_files(&rotation);
	return alloc_copy(&rotation, sizeof(rotation));
}

/* Something else may have taken its name. */
static void delete_file(struct rotation *rotation, struct own_file *file)
{
	AUTO_FREE char *name = period_name(file->time_ns);
	struct stat status;

	if (!fstatat(rotation->folder, name, &status, AT_SYMLINK_NOFOLLOW) &&
	    status.st_ino == file->inode)
		unlinkat(rotation->folder, name, 0);
	memmove(file, file + 1, (size_t)(vec_last(&rotation->files) - file) * sizeof(*file));
	rotation->files.count--;
}

static void note_outcome(struct rotation *rotation, int code)
{
	if (code && !rotation->is_failing)
		log_warning(
			"cannot write in %s: %s. Nothing is kept until that is cured, and then recording goes on",
			rotation->options.folder, strerror(code));
	else if (!code && rotation->is_failing)
		log_warning("%s can be written again", rotation->options.folder);
	rotation->is_failing = code;
}

static struct writer *create(struct rotation *rotation, const char *name, struct error *err)
{
	const struct file_owner owner = rotation->options.owner;
	struct stat status;

	rotation->file =
		openat(rotation->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (rotation->file < 0 || fstat(rotation->file, &status)) {
		err->code = errno;
		return NULL;
	}
	vec_push(&rotation->files, { rotation->last_ns, status.st_ino });
	if (owner.uid != geteuid() && fchown(rotation->file, owner.uid, owner.gid))
		log_debug("cannot give %s to user %u: %m", name, owner.uid);

	struct writer *writer = writer_new(fcntl(rotation->file, F_DUPFD_CLOEXEC, 0), name, err);

	if (!writer)
		delete_file(rotation, vec_last(&rotation->files));
	return writer;
}

/* The folder may have been removed, or removed and made again. */
static void renew_folder(struct rotation *rotation)
{
	struct stat status;
	struct error ignored;
	int folder = !fstat(rotation->folder, &status) && !status.st_nlink
			     ? open_folder(&rotation->options, &ignored)
			     : -1;

	if (folder < 0)
		return;
	log_warning("%s was removed; recording goes on in a new one", rotation->options.folder);
	cleanup_fd(&rotation->folder);
	rotation->folder = folder;
	rotation->files.count = 0;
}

/* Names go on rising if the clock is set back, or the newest would be deleted first. */
static struct writer *begin(void *context, uint64_t unix_time_ns)
{
	struct rotation *rotation = context;
	struct error err = {};

	renew_folder(rotation);
	rotation->last_ns = MAX(unix_time_ns, rotation->last_ns + NS_PER_MS);
	while (rotation->files.count >= rotation->options.kept)
		delete_file(rotation, rotation->files.items);

	AUTO_FREE char *name = period_name(rotation->last_ns);
	struct writer *writer = create(rotation, name, &err);

	if (!writer) {
		note_outcome(rotation, err.code);
		cleanup_fd(&rotation->file);
	}
	return writer;
}

/* Periods that a full disk has left empty must not push out those before them. */
static void end(void *context, struct writer *writer)
{
	struct rotation *rotation = context;
	struct error err = {};

	if (writer_check(writer, &err) && writer_size_bytes(writer) <= FILE_MAGIC_BYTES)
		delete_file(rotation, vec_last(&rotation->files));
	note_outcome(rotation, err.code);
	exporter_add(rotation->exporter, writer, take_fd(&rotation->file));
}

struct period_store rotation_store(struct rotation *rotation)
{
	return (struct period_store){ begin, end, rotation };
}

void rotation_free(struct rotation *rotation)
{
	if (!rotation)
		return;
	cleanup_fd(&rotation->file);
	cleanup_fd(&rotation->folder);
	vec_free(&rotation->files);
	free(rotation);
}
