// Half of the time is in Go, and half in C.
package main

/*
__attribute__((noinline)) unsigned long in_c(unsigned long value) {
	for (int i = 0; i < 1000000; i++) value = value * value + i;
	return value;
}
*/
import "C"
import "time"

var sink uint64

//go:noinline
func inGo(value uint64) uint64 {
	for i := uint64(0); i < 1000000; i++ {
		value = value*value + i
	}
	return value
}

//go:noinline
func consume() {
	for end := time.Now().Add(time.Second); time.Now().Before(end); {
		sink += inGo(sink) + uint64(C.in_c(C.ulong(sink)))
	}
}

func main() {
	consume()
}
