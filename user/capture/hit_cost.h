#pragma once

struct bpf_program;

/* What one hit of a uprobe costs on this machine, from timing one in this process. It ranges from 1
 * to over 15 us. */
double hit_cost_ns(struct bpf_program *program);
