/*
 * The names of a container, from the files that Docker, containerd, Podman and CRI-O keep on the
 * node. No daemon is asked. `root` is as in cgroup.h.
 */
#pragma once

#include "base/intern.h"
#include "recording/terms.h"

/* Fills in what is known of the container with that ID. Returns whether a runtime has it. */
bool container_describe(const char *root, const char *id, struct workload *workload,
			struct intern *texts);
