#include "host/nvidia.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#define MIB (1024.0 * 1024.0)

/* The part of NVML's interface that is used. Every call returns 0 on success. */
struct nvml_utilization {
	unsigned gpu, memory;
};

struct nvml_memory {
	unsigned long long total, free, used;
};

static struct {
	int (*init)(void);
	int (*count)(unsigned *count);
	int (*device)(unsigned index, void **device);
	int (*utilization)(void *device, struct nvml_utilization *utilization);
	int (*memory)(void *device, struct nvml_memory *memory);
} nvml;

bool nvml_load(void)
{
#ifndef EBPROF_STATIC
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);

	if (!library)
		return false;
	nvml.init = dlsym(library, "nvmlInit_v2");
	nvml.count = dlsym(library, "nvmlDeviceGetCount_v2");
	nvml.device = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
	nvml.utilization = dlsym(library, "nvmlDeviceGetUtilizationRates");
	nvml.memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
#endif
	return nvml.init && nvml.count && nvml.device && nvml.utilization && nvml.memory &&
	       !nvml.init();
}

bool nvml_ask(struct gpu_figures *figures)
{
	if (nvml.count(&figures->count))
		return false;
	figures->count = MIN(figures->count, MAX_GPUS);
	for (unsigned i = 0; i < figures->count; i++) {
		struct nvml_utilization utilization;
		struct nvml_memory memory;
		void *device;
		bool is_there = !nvml.device(i, &device);

		figures->gpus[i].busy_percent = is_there && !nvml.utilization(device, &utilization)
							? (double)utilization.gpu
							: NAN;
		figures->gpus[i].used_bytes =
			is_there && !nvml.memory(device, &memory) ? (double)memory.used : NAN;
	}
	return figures->count;
}

/* Returns its PID, or 0. */
static pid_t start_nvidia_smi(int output_fd)
{
	char *const argv[] = { "nvidia-smi", "--query-gpu=utilization.gpu,memory.used",
			       "--format=csv,noheader,nounits", NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawnp(&pid, argv[0], &files, &attributes, argv, environ))
		pid = 0;
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return pid;
}

/* A figure that a GPU lacks reads "[N/A]". */
static double figure(const char *text)
{
	char *end;
	double value = strtod(text, &end);

	return end == text ? NAN : value;
}

bool nvidia_smi_ask(struct gpu_figures *figures)
{
	int ends[2], status;
	char line[256];

	if (pipe2(ends, O_CLOEXEC))
		return false;

	pid_t pid = start_nvidia_smi(ends[1]);
	AUTO_FCLOSE FILE *output = fdopen(ends[0], "r");

	close(ends[1]);
	figures->count = 0;
	while (output && fgets(line, sizeof(line), output)) {
		const char *comma = strchr(line, ',');

		if (!comma || figures->count == MAX_GPUS)
			continue;
		figures->gpus[figures->count].busy_percent = figure(line);
		figures->gpus[figures->count++].used_bytes = figure(comma + 1) * MIB;
	}
	return pid && waitpid(pid, &status, 0) == pid && !status && figures->count;
}
