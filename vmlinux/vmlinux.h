/*
 * The kernel types that the BPF programs use, with only the members that they read. libbpf finds
 * each member by name in the running kernel's BTF, so order and omissions do not matter. A type
 * named NAME___something is a variant of NAME that some kernels have.
 */
#pragma once

#include <asm-generic/int-ll64.h>
#include <linux/bpf.h>
#include <stdbool.h>

/* Tells libbpf's headers that struct pt_regs has the kernel's member names. */
#define __VMLINUX_H__

#define PAGE_BYTES    4096
#define TASK_COMM_LEN 16
#define ENOENT        2

#define PF_EXITING   0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD   0x00200000

#define USER_CS_64 0x33

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax, ip, sp;
};

struct pid_namespace {
	unsigned int level;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct vm_area_struct {
	unsigned long vm_end;
};

struct mm_struct {
	unsigned long start_stack;
	unsigned long start_code;
};

struct kernfs_node {
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct cgrp_cset_link {
	struct cgroup *cgrp;
	struct list_head cgrp_link;
};

struct css_set {
	struct list_head cgrp_links;
};

struct thread_struct {
	unsigned long fsbase;
};

struct task_struct {
	unsigned int flags;
	int pid, tgid;
	char comm[TASK_COMM_LEN];
	__u64 start_time;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct mm_struct *mm;
	struct css_set *cgroups;
	unsigned long sas_ss_sp, sas_ss_size;
	struct thread_struct thread;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop
