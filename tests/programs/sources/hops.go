// Works for 0.1 s in each place where Go's runtime has changed stacks. Its C has thread-local data.
package main

/*
#include <pthread.h>
#include <time.h>

void back(int depth);

static __thread volatile char padding[20000];

static __attribute__((noinline)) void spin_in_c(void) {
	for (clock_t stop = clock() + CLOCKS_PER_SEC / 10; clock() < stop;)
		for (int i = 0; i < 100000; i++)
			padding[i % sizeof(padding)]++;
}

static __attribute__((noinline)) void through(int depth) {
	if (depth < 0)
		spin_in_c();
	else
		back(depth);
	__asm__ volatile("");
}

static void *c_thread(void *unused) {
	through(0);
	return unused;
}

static void in_thread(void) {
	pthread_t thread;

	pthread_create(&thread, 0, c_thread, 0);
	pthread_join(thread, 0);
}
*/
import "C"

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

var sink int

//go:noinline
func repeat(work func()) {
	for start := time.Now(); time.Since(start) < 100*time.Millisecond; {
		work()
	}
}

//go:noinline
func calledBack() {
	repeat(func() {
		for i := 0; i < 100000; i++ {
			sink += i
		}
	})
}

//export back
func back(depth C.int) {
	if depth == 0 {
		calledBack()
	}
	C.through(depth - 1)
}

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

//go:noinline
func grow() {
	done := make(chan int)
	go func() { done <- descend(1000) }()
	<-done
}

//go:noinline
func readClock() { sink += time.Now().Nanosecond() }

//go:noinline
func readStatistics() { runtime.ReadMemStats(new(runtime.MemStats)) }

//go:noinline
func raise() { syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGUSR1) }

func main() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1)
	repeat(func() { sink++ })
	C.through(1)
	C.in_thread()
	repeat(readClock)
	repeat(readStatistics)
	repeat(grow)
	repeat(runtime.Gosched)
	runtime.LockOSThread()
	// Most of this time is the kernel's, and few samples fall in the handler.
	for i := 0; i < 5; i++ {
		repeat(raise)
	}
}
