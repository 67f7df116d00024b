#include "host/containers.h"

#include <glob.h>
#include <jansson.h>

#include "base/text.h"

#define MAX_NAME_BYTES 253

/* The labels and annotations that hold each name, best first. */
static const char *const keys[WORKLOAD_LABELS][3] = {
	[WORKLOAD_CONTAINER] = { "io.kubernetes.container.name", "io.kubernetes.cri.container-name",
				 "nerdctl/name" },
	[WORKLOAD_POD] = { "io.kubernetes.pod.name", "io.kubernetes.cri.sandbox-name" },
	[WORKLOAD_NAMESPACE] = { "io.kubernetes.pod.namespace",
				 "io.kubernetes.cri.sandbox-namespace" },
};

struct description {
	const char *root, *id;
	struct workload *workload;
	struct intern *texts;
	bool is_known;
};

/* No runtime allows a space in a name, but anyone may write one in a label. */
static void offer(struct description *description, enum workload_label label, const char *name)
{
	if (name && !*description->workload->names[label] && strlen(name) <= MAX_NAME_BYTES &&
	    !strchr(name, ' '))
		description->workload->names[label] = intern_text(description->texts, name);
}

static void read_labels(struct description *description, json_t *labels)
{
	description->is_known = true;
	for (enum workload_label label = 0; label < WORKLOAD_LABELS; label++)
		for (size_t i = 0; i < ARRAY_SIZE(keys[label]) && keys[label][i]; i++)
			offer(description, label,
			      json_string_value(json_object_get(labels, keys[label][i])));
}

static void read_bundle(struct description *description, json_t *config)
{
	read_labels(description, json_object_get(config, "annotations"));
}

static void read_docker(struct description *description, json_t *config)
{
	read_labels(description, json_object_get(json_object_get(config, "Config"), "Labels"));
	offer(description, WORKLOAD_CONTAINER,
	      path_name(json_string_value(json_object_get(config, "Name")) ?: ""));
}

static void read_storage(struct description *description, json_t *containers)
{
	for (size_t i = 0; i < json_array_size(containers); i++) {
		const char *id, *name;

		if (json_unpack(json_array_get(containers, i), "{ss s[s]}", "id", &id, "names",
				&name) ||
		    !text_equal(id, description->id))
			continue;
		description->is_known = true;
		offer(description, WORKLOAD_CONTAINER, name);
	}
}

static void read_files(struct description *description, const char *folder, const char *file,
		       void (*read)(struct description *description, json_t *json))
{
	AUTO_FREE char *pattern =
		alloc_printf("%s%s/%s%s%s", description->root, folder, file ? description->id : "",
			     file ? "/" : "", file ?: "{,volatile-}containers.json");
	glob_t found = {};

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		json_t *json = json_load_file(found.gl_pathv[i], 0, NULL);

		if (json)
			read(description, json);
		json_decref(json);
	}
	globfree(&found);
}

static char *docker_folder(const char *root)
{
	AUTO_FREE char *path = alloc_printf("%s/etc/docker/daemon.json", root);
	json_t *settings = json_load_file(path, 0, NULL);
	char *folder = path_joined(json_string_value(json_object_get(settings, "data-root"))
					   ?: "/var/lib/docker",
				   "containers");

	json_decref(settings);
	return folder;
}

bool container_describe(const char *root, const char *id, struct workload *workload,
			struct intern *texts)
{
	struct description description = { root, id, workload, .texts = texts };
	AUTO_FREE char *docker = docker_folder(root);

	if (*id == '.' || strpbrk(id, "*?[{\\"))
		return false;
	read_files(&description, docker, "config.v2.json", read_docker);
	read_files(&description, "/run/{,k3s/}containerd/io.containerd.runtime.v2.task/*",
		   "config.json", read_bundle);
	read_files(&description, "/{run,var/lib}/containers/storage/*-containers",
		   "userdata/config.json", read_bundle);
	read_files(&description, "/var/lib/containers/storage/*-containers", NULL, read_storage);
	return description.is_known;
}
