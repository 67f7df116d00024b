#include "periods/exporter.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "profile/load.h"
#include "render/profile/formats.h"
#include "render/profile/prometheus.h"

/* With more waiting for the disk, the recorder waits too. */
#define MAX_WAITING 8

struct period {
	struct writer *writer;
	int fd;
};

struct exporter {
	const struct export_options *options;
	struct pusher *pusher;
	int metrics_folder;
	bool has_warned;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct period waiting[MAX_WAITING];
	size_t added, taken;
	bool is_ending;
};

static int open_metrics_folder(const struct export_options *options, struct error *err)
{
	const char *path = options->metrics_path;
	AUTO_FREE char *folder = alloc_printf("%.*s", (int)(path_name(path) - path), path);
	AUTO_CLOSE int fd = creation_open_folder(
		&(struct creation){ path, "--metrics", .owner = options->owner }, folder, err);
	struct stat status;

	if (fd < 0)
		return fd;
	if (!text_ends(path, ".prom") ||
	    (!fstatat(fd, path_name(path), &status, AT_SYMLINK_NOFOLLOW) &&
	     !S_ISREG(status.st_mode)))
		return fail(
			err, EINVAL,
			"--metrics needs a regular file whose name ends in .prom, as collectors expect, and %s is none",
			path);
	if (faccessat(fd, ".", W_OK, AT_EACCESS))
		return fail(err, errno, "cannot create %s: %m. Choose another place with --metrics",
			    path);
	return take_fd(&fd);
}

struct exporter *exporter_new(const struct export_options *options, struct error *err)
{
	AUTO_CLOSE int folder = options->metrics_path ? open_metrics_folder(options, err) : -1;

	if (options->metrics_path && folder < 0)
		return NULL;

	struct pusher *pusher = options->push.url ? pusher_new(&options->push, err) : NULL;

	if (options->push.url && !pusher)
		return NULL;
	return alloc_copy(&(struct exporter){ options, pusher, take_fd(&folder),
					      .lock = PTHREAD_MUTEX_INITIALIZER,
					      .changed = PTHREAD_COND_INITIALIZER },
			  sizeof(struct exporter));
}

/* A collector must never see half of the file, and reads only names that end in .prom. */
static void write_metrics(struct exporter *exporter, const struct profile *profile)
{
	const char *path = exporter->options->metrics_path;
	AUTO_FREE char *draft = alloc_printf(".%s.ebprof", path_name(path));
	const struct push_counts pushes =
		exporter->pusher ? pusher_counts(exporter->pusher) : (struct push_counts){};
	int folder = exporter->metrics_folder;

	unlinkat(folder, draft, 0);

	int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");

	if (out) {
		fchmod(fd, 0644);
		render_prometheus(out, profile, &exporter->options->push.labels,
				  exporter->pusher ? &pushes : NULL);
	}

	bool has_failed = !out || fclose(out) || renameat(folder, draft, folder, path_name(path));

	if (has_failed && !exporter->has_warned)
		log_warning("cannot write %s: %m", path);
	exporter->has_warned = has_failed;
}

static void push(struct exporter *exporter, const struct profile *profile)
{
	struct push_body body = { profile->sources.items->unix_time_ns,
				  .duration_ns = profile->duration_ns };
	FILE *out = open_memstream(&body.bytes, &body.size);

	if (!out)
		alloc_exhausted();
	render_pprof(out, profile, &(struct render_options){});
	fclose(out);
	pusher_add(exporter->pusher, body);
}

static void export_file(struct exporter *exporter, int fd)
{
	const struct profile_options options = { .view = VIEW_CPU,
						 .by_workload = true,
						 .all_labels = true };
	AUTO_FREE char *path = alloc_printf("/proc/self/fd/%d", fd);
	struct error err;
	CLEANUP(profile_cleanup)
	struct profile *profile = profile_load((const char *[]){ path }, 1, &options, &err);

	if (!profile)
		log_debug("cannot export a period: %s", err.message);
	if (profile && exporter->options->metrics_path)
		write_metrics(exporter, profile);
	if (exporter->pusher && !profile)
		pusher_add(exporter->pusher, (struct push_body){});
	else if (exporter->pusher && profile_total(profile))
		push(exporter, profile);
}

static void finish_period(struct exporter *exporter, struct period period)
{
	struct error err;

	if (period.writer && writer_finish(period.writer, &err))
		log_debug("%s", err.message);
	writer_free(period.writer);
	if (exporter->pusher || exporter->options->metrics_path)
		export_file(exporter, period.fd);
	cleanup_fd(&period.fd);
	malloc_trim(0);
}

static void *run(void *context)
{
	struct exporter *exporter = context;

	pthread_mutex_lock(&exporter->lock);
	while (exporter->taken < exporter->added || !exporter->is_ending) {
		if (exporter->taken == exporter->added) {
			pthread_cond_wait(&exporter->changed, &exporter->lock);
			continue;
		}

		struct period period = exporter->waiting[exporter->taken++ % MAX_WAITING];

		pthread_cond_broadcast(&exporter->changed);
		pthread_mutex_unlock(&exporter->lock);
		finish_period(exporter, period);
		pthread_mutex_lock(&exporter->lock);
	}
	pthread_mutex_unlock(&exporter->lock);
	return NULL;
}

void exporter_add(struct exporter *exporter, struct writer *writer, int fd)
{
	exporter->has_thread =
		exporter->has_thread || !pthread_create(&exporter->thread, NULL, run, exporter);
	if (!exporter->has_thread) {
		finish_period(exporter, (struct period){ writer, fd });
		return;
	}
	pthread_mutex_lock(&exporter->lock);
	while (exporter->added - exporter->taken == MAX_WAITING)
		pthread_cond_wait(&exporter->changed, &exporter->lock);
	exporter->waiting[exporter->added++ % MAX_WAITING] = (struct period){ writer, fd };
	pthread_cond_broadcast(&exporter->changed);
	pthread_mutex_unlock(&exporter->lock);
}

void exporter_free(struct exporter *exporter)
{
	if (!exporter)
		return;
	pthread_mutex_lock(&exporter->lock);
	exporter->is_ending = true;
	pthread_cond_broadcast(&exporter->changed);
	pthread_mutex_unlock(&exporter->lock);
	if (exporter->has_thread)
		pthread_join(exporter->thread, NULL);
	pusher_free(exporter->pusher);
	cleanup_fd(&exporter->metrics_folder);
	free(exporter);
}
