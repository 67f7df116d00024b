// most allocates 300 MB in small objects, and some 100 MB in large ones.
package main

import "time"

var last []byte

//go:noinline
func most() {
	for i := 0; i < 5860; i++ {
		last = make([]byte, 512)
	}
}

//go:noinline
func some() {
	for i := 0; i < 10; i++ {
		last = make([]byte, 100000)
	}
}

func main() {
	for i := 0; i < 100; i++ {
		most()
		some()
		time.Sleep(5 * time.Millisecond)
	}
}
