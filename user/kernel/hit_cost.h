#pragma once

struct bpf_program;

/*
 * What one hit of a uprobe costs on this machine, from timing one in this process. It ranges from 1
 * to over 15 us.
 */
double hit_cost_ns(struct bpf_program *program);
/* The same, but if no probe can be set it gives NAN and sets errno, and not a typical figure. */
double hit_cost_measure_ns(struct bpf_program *program);

/* The same, on an instruction that the kernel emulates and need not step over. */
double hit_cost_emulated_ns(struct bpf_program *program);
