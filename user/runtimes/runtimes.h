/* All the languages at once. Each function calls the hook of its name in runtime.h. */
#pragma once

#include "runtimes/interpreted.h"

struct runtimes;

/* Calls `detect`. */
extern const struct binary_inspector runtimes_inspector;

struct runtimes *runtimes_open(struct runtime_context context);

/* Whether the file is among some runtime's `files`. */
bool runtimes_await(const char *path);
void runtimes_announce(struct runtimes *runtimes, const struct binary *binary, pid_t tgid);
void runtimes_attach(struct runtimes *runtimes, const struct space *space,
		     const struct mapping *mapping);
void runtimes_on_function(struct runtimes *runtimes, const struct module *module,
			  const char *symbol);
void runtimes_on_event(struct runtimes *runtimes, const struct wire_header *event, size_t size);

/* The next two are about this stack. Its space and event must last until they are done. */
void runtimes_begin_stack(struct runtimes *runtimes, const struct space *space,
			  const struct wire_stack_event *event);
enum unwind_step runtimes_unwind_step(struct runtimes *runtimes, struct generated_frame *frame);
void runtimes_on_stack(struct runtimes *runtimes, const struct call_chain *chain,
		       struct interpreted_stack *out);

/* If no runtime knows the address, the module's one unnamed frame. */
uint32_t runtimes_symbolize(struct runtimes *runtimes, const struct space *space,
			    struct module *module, uint64_t address);
const char *runtimes_thread_name(void *context, const struct wire_thread *thread);
pid_t runtimes_lock_owner(struct runtimes *runtimes, const struct wire_thread *thread);
void runtimes_read_meters(struct runtimes *runtimes, uint64_t span_ns,
			  const struct meter_sink *sink);
void runtimes_read_facts(struct runtimes *runtimes, pid_t tgid, const struct fact_sink *sink);

uint64_t runtimes_poll(struct runtimes *runtimes, struct spaces *spaces, bool is_end);

void runtimes_close(struct runtimes *runtimes);
