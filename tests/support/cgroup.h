/* Cgroups for tests. Each is nested under the test's own, and removed when the test ends. */
#pragma once

#include "support/shell.h"

/* Uses the controller's v1 hierarchy if it has one, and otherwise v2. Returns the new folder. */
const char *make_cgroup(const char *controller);

bool is_cgroup_v2(const char *folder);

/* A command that runs the simple command in the cgroup. */
const char *in_cgroup(const char *folder, const char *command);
