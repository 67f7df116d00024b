"""Compiles, runs and frees four functions, which differ only in name and take 0.2 s each."""
import time

BODY = """():
    stop = time.thread_time() + 0.2
    while time.thread_time() < stop:
        sum(range(1000))
"""

time.sleep(0.1)
for number in range(4):
    scope = {"time": time}
    exec(f"def job_{number}{BODY}", scope)
    scope.pop(f"job_{number}")()
