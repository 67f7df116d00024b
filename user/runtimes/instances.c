#include "runtimes/instances.h"

#include <errno.h>

#include "base/clock.h"
#include "host/process.h"

#define LACKS_RUNTIME UINT32_MAX

struct instances {
	const struct runtime_context *context;
	const struct instance_type *type;
	VEC(struct instance *) all;
	struct map by_life; /* to an index in all, plus one; or LACKS_RUNTIME */
};

struct instances *instances_new(const struct runtime_context *context,
				const struct instance_type *type)
{
	return alloc_copy(&(struct instances){ context, .type = type }, sizeof(struct instances));
}

static bool start_in(struct instances *instances, const struct space *space,
		     const struct mapping *mapping)
{
	struct module *module = mapping->module;
	const struct extension *extension =
		module && module->binary
			? binary_extension(module->binary, instances->type->language)
			: NULL;
	uint64_t bias;

	if (!extension || !mapping_bias(mapping, &bias))
		return false;

	struct instance *instance = alloc_zeroed(1, instances->type->size);

	*instance = (struct instance){ instances->context, space->tgid,         space->parent_tgid,
				       space->life,        module_hold(module), extension,
				       .bias = bias };
	errno = 0;
	instance->is_gone =
		!process_read(space->tgid, mapping->code.start, &(char){ 0 }, 1) && errno != EPERM;
	vec_push(&instances->all, instance);
	map_set(&instances->by_life, space->life, (uint32_t)instances->all.count);
	instances->type->start(instance);
	return true;
}

void *instances_find(struct instances *instances, const struct space *space)
{
	if (!map_get(&instances->by_life, space->life)) {
		map_set(&instances->by_life, space->life, LACKS_RUNTIME);
		vec_each (mapping, &space->mappings)
			if (start_in(instances, space, mapping))
				break;
	}

	uint32_t number = map_get(&instances->by_life, space->life);

	return number == LACKS_RUNTIME ? NULL : instances->all.items[number - 1];
}

void *instances_find_parent(const struct instances *instances, const struct instance *child)
{
	for (size_t i = instances->all.count; child->parent_tgid && i--;)
		if (instances->all.items[i]->tgid == child->parent_tgid)
			return instances->all.items[i];
	return NULL;
}

void instances_attach(void *state, const struct space *space, const struct mapping *mapping)
{
	if (!instances_find(state, space))
		start_in(state, space, mapping);
}

static void free_instance(const struct instances *instances, struct instance *instance)
{
	if (instances->type->release)
		instances->type->release(instance);
	module_drop(instance->module);
	free(instance);
}

uint64_t instances_poll(void *state, struct spaces *spaces, bool is_end)
{
	struct instances *instances = state;
	bool has_readable = false;
	size_t kept = 0;

	(void)is_end;
	map_free(&instances->by_life);
	vec_each (each, &instances->all) {
		struct instance *instance = *each;

		if (spaces_life_of(spaces, instance->tgid) != instance->life) {
			free_instance(instances, instance);
			continue;
		}
		instances->all.items[kept++] = instance;
		map_set(&instances->by_life, instance->life, (uint32_t)kept);
		has_readable |= instance->is_readable;
	}
	instances->all.count = kept;
	return has_readable && instances->type->reads_late ? monotonic_ns() + LATE_READ_NS
							   : UINT64_MAX;
}

void instances_close(void *state)
{
	AUTO_FREE struct instances *instances = state;

	vec_each (instance, &instances->all)
		free_instance(instances, *instance);
	vec_free(&instances->all);
	map_free(&instances->by_life);
}

void instance_refuse(const struct instance *instance, const char *need)
{
	if (instance->module->is_noted)
		return;
	instance->module->is_noted = true;
	emit_warning(instance->context->emitter, "only native frames for %s: %s frames need %s",
		     instance->module->path, instance->extension->language, need);
}
