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

#define PAGE_BYTES    4096 /* the smallest; settings.page_bytes is this kernel's */
#define TASK_COMM_LEN 16
#define ENOENT        2

#define PF_EXITING     0x00000004
#define PF_IO_WORKER   0x00000010
#define PF_WQ_WORKER   0x00000020
#define PF_MEMALLOC    0x00000800
#define PF_USER_WORKER 0x00004000 /* since Linux 6.4 */
#define PF_KTHREAD     0x00200000

#define SIGNAL_GROUP_EXIT 0x4
#define EXIT_SIGNAL_MASK  0x7f

#define FAULT_ON_PROTECTED_WRITE 0x3 /* in the error code of x86-64 */

#define PROT_WRITE    0x2
#define MAP_FIXED     0x10
#define MAP_ANONYMOUS 0x20
#define MAP_NORESERVE 0x4000
#define MAP_STACK     0x20000

#define TASK_UNINTERRUPTIBLE   0x002
#define TASK_STOPPED_OR_TRACED 0x00c
#define TASK_DEAD              0x080
#define TASK_NOLOAD            0x400
#define TASK_FROZEN            0x8000

#define LCB_F_SPIN 1

/* A writer holds it, or somebody is queued for it. */
#define RWSEM_BLOCKS_READERS 0x7

#define FUTEX_PRIVATE_FLAG 128

/* The same on every CPU. */
#define SYS_IO_URING_ENTER 426

#define MM_FILEPAGES  0
#define MM_ANONPAGES  1
#define MM_SHMEMPAGES 3

#define REQ_OP_MASK   0xff
#define REQ_OP_READ   0
#define REQ_OP_WRITE  1
#define REQ_OP_FLUSH  2
#define REQ_OP_DRV_IN 34
#define MINORBITS     20

enum cgroup_subsys_id {
	io_cgrp_id,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#if defined(__TARGET_ARCH_x86)
#include "vmlinux/x86_64.h"
#elif defined(__TARGET_ARCH_arm64)
#include "vmlinux/arm64.h"
#endif

struct list_head {
	struct list_head *next;
};

#include "vmlinux/files.h"
#include "vmlinux/sockets.h"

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

/* Before Linux 6.1, "mm: remove rb tree". */
struct rb_node {
	struct rb_node *rb_left, *rb_right;
};

struct rb_root {
	struct rb_node *rb_node;
};

struct vm_area_struct___rbtree {
	unsigned long vm_start, vm_end;
	struct rb_node vm_rb;
};

struct mm_struct___rbtree {
	struct rb_root mm_rb;
};

struct percpu_counter {
	__s64 count;
	__s32 *counters;
};

struct bpf_array {
	void *pptrs[1];
};

struct rw_semaphore {
	struct {
		__s64 counter;
	} count;
};

/* With PREEMPT_RT. The count is negative unless a writer has come. */
struct rwbase_rt {
	struct {
		int counter;
	} readers;
};

struct rw_semaphore___rt {
	struct rwbase_rt rwbase;
};

struct mm_struct {
	struct rw_semaphore mmap_lock;
	unsigned long start_stack;
	unsigned long start_code;
	struct percpu_counter rss_stat[4];
};

/* Before Linux 6.2, "mm: convert mm's rss stats into percpu_counter". */
struct mm_rss_stat {
	struct {
		__s64 counter;
	} count[4];
};

struct mm_struct___atomic {
	struct mm_rss_stat rss_stat;
};

struct task_rss_stat {
	int count[4];
};

struct task_struct___cached_rss {
	struct task_rss_stat rss_stat;
};

struct task_io_accounting {
	__u64 rchar;
};

struct rq {
	__u64 clock, clock_task, clock_pelt;
	unsigned long lost_idle_time;
};

struct cfs_rq {
	struct rq *rq;
	int throttle_count;
	/* Renamed in Linux 5.19, "sched/fair: Fix cfs_rq_clock_pelt() for throttled cfs_rq". */
	__u64 throttled_clock_task, throttled_clock_task_time;
	__u64 throttled_clock_pelt, throttled_clock_pelt_time;
	/* Since Linux 6.6, "sched: add throttled time stat for throttled children". */
	__u64 throttled_clock_self, throttled_clock_self_time;
};

struct sched_entity {
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
};

struct workqueue_struct {
	char name[24];
};

struct pool_workqueue {
	struct workqueue_struct *wq;
};

struct worker {
	struct pool_workqueue *current_pwq;
};

struct kthread {
	void *data;
};

struct block_device_operations {
	void (*submit_bio)(void);
};

struct gendisk {
	int major, first_minor;
	char disk_name[32];
	const struct block_device_operations *fops;
	struct block_device *part0;
	struct request_queue *queue;
};

struct device {
	__u32 devt;
};

struct block_device {
	struct gendisk *bd_disk;
	struct device bd_device;
};

/* Before Linux 5.11, "block: merge struct block_device and struct hd_struct". */
struct hd_struct {
	struct device __dev;
};

struct gendisk___with_partition {
	struct hd_struct part0;
};

struct page {
	struct address_space *mapping;
};

struct bio_vec {
	struct page *bv_page;
};

struct bvec_iter {
	unsigned int bi_size;
};

struct blkcg_gq {
	struct blkcg *blkcg;
};

struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	unsigned int bi_opf;
	unsigned short bi_flags;
	__u8 bi_status;
	struct bvec_iter bi_iter;
	struct bio_vec *bi_io_vec;
	void *bi_private;
	struct blkcg_gq *bi_blkg;
};

/* Before Linux 5.12, "block: store a block_device pointer in struct bio". */
struct bio___with_disk {
	struct gendisk *bi_disk;
};

struct request_queue {
	struct gendisk *disk;
};

struct request {
	struct request_queue *q;
	unsigned int cmd_flags;
	unsigned int __data_len;
	struct bio *bio;
	__u64 start_time_ns, io_start_time_ns;
};

/* Before Linux 5.17, "block: remove the ->rq_disk field in struct request". */
struct request___with_disk {
	struct gendisk *rq_disk;
};

struct restart_block {
	struct {
		void *ufds;
		int nfds;
	} poll;
};

struct thread_info {
	__u32 cpu;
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
	struct cgroup_subsys_state *subsys[1];
	struct list_head cgrp_links;
};

struct signal_struct {
	struct {
		int counter;
	} live;
	unsigned int flags;
};

struct return_instance {
	unsigned long stack, orig_ret_vaddr;
	struct return_instance *next;
};

struct uprobe_task {
	unsigned long vaddr;
	unsigned int depth;
	struct return_instance *return_instances;
	struct uprobe *active_uprobe;
};

struct task_struct {
	unsigned int flags;
	struct thread_info thread_info;
	unsigned int __state;
	int on_cpu;
	unsigned in_iowait : 1, in_memstall : 1;
	struct sched_entity se;
	struct files_struct *files;
	void *stack;
	void *worker_private;
	int *set_child_tid; /* before Linux 5.17 it served a kernel thread as worker_private */
	struct restart_block restart_block;
	int pid, tgid;
	char comm[TASK_COMM_LEN];
	__u64 start_time;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct mm_struct *mm;
	struct css_set *cgroups;
	unsigned long sas_ss_sp, sas_ss_size;
	struct thread_struct thread;
	struct task_io_accounting ioac;
	__u64 self_exec_id;
	struct uprobe_task *utask;
	int exit_code;
	unsigned long min_flt;
	struct signal_struct *signal;
};

/* Before Linux 5.14, "sched: Change task_struct::state". */
struct task_struct___long_state {
	long state;
};

/* Before Linux 5.16, "sched: move CPU field back into thread_info if THREAD_INFO_IN_TASK=y". */
struct task_struct___own_cpu {
	unsigned int cpu;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

/* What a perf event gives its program. The verifier translates these places, so they are fixed. */
struct bpf_perf_event_data {
	__u64 registers[SAMPLED_REGISTERS];
	__u64 sample_period;
};
