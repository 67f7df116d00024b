"""`forget` keeps zlib's streams, which are native, and `finish` lets its own go."""
import time
import zlib

kept = []


def forget():
    kept.append(zlib.compressobj())


def finish():
    zlib.compressobj().compress(b"x")


print("ready", flush=True)
while True:
    forget()
    for _ in range(8):
        finish()
    time.sleep(0.01)
