"""pool.py GAP_S HOLD_S: a queue consumer whose workers share a lock. Its input comes every GAP_S."""
import queue
import socket
import sys
import threading
import time

gap_s, hold_s = map(float, sys.argv[1:])
near, far = socket.socketpair()
jobs = queue.Queue(4)
lock = threading.Lock()


def produce():
    while True:
        far.sendall(bytes(4096))
        time.sleep(gap_s)


def work():
    while True:
        job = jobs.get()
        sum(job * 20)
        with lock:
            time.sleep(hold_s)


for task in produce, work, work, work:
    threading.Thread(target=task, daemon=True).start()
print("consuming", flush=True)
while True:
    jobs.put(near.recv(4096))
