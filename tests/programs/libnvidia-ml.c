/* A stand-in for NVIDIA's management library: two GPUs, of which the second hides its use. */
#define NOT_SUPPORTED 3

int nvmlInit_v2(void);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device);
int nvmlDeviceGetUtilizationRates(void *device, unsigned rates[2]);
int nvmlDeviceGetMemoryInfo(void *device, unsigned long long total_free_used[3]);

static char devices[2];

int nvmlInit_v2(void)
{
	return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
	*count = sizeof(devices);
	return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
	*device = &devices[index];
	return 0;
}

int nvmlDeviceGetUtilizationRates(void *device, unsigned rates[2])
{
	rates[0] = 73;
	rates[1] = 11;
	return device == devices ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetMemoryInfo(void *device, unsigned long long total_free_used[3])
{
	total_free_used[0] = 80ULL << 30;
	total_free_used[2] = (device == devices ? 3ULL : 1ULL) << 30;
	total_free_used[1] = total_free_used[0] - total_free_used[2];
	return 0;
}
