"""One node of the lab: its processes, cgroups and disk, and what its own counters say."""

import contextlib
import os
import random
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

CONTROLLERS = ("cpu", "memory", "blkio")
REDIS_PORT = 6379


def sh(command: str) -> str:
    return subprocess.run(["sh", "-ec", command], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def own_cgroup(controller: str) -> Path:
    entries = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for _, controllers, path in entries:
        if controller in controllers.split(","):
            return Path(f"/sys/fs/cgroup/{controller}{path}")
    return Path(f"/sys/fs/cgroup{entries[-1][2]}")


class Node(contextlib.ExitStack):
    """Leaving it ends and removes all that it has started and made."""

    feed: subprocess.Popen[str]
    consumer: subprocess.Popen[str]
    broker: str  # the address that the consumer connects to

    def __init__(self, number: int, name: str, rate: float, chance: random.Random) -> None:
        super().__init__()
        self.number, self.name, self.rate, self.chance = number, name, rate, chance
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="ebprof-lab.", dir="/dev/shm")))
        self.data = self.folder / "data"
        self.redis = f"127.0.{number}.1"
        self.cgroups = {each: own_cgroup(each) / self.folder.name for each in CONTROLLERS}
        # Faults change these before the node starts.
        self.command: list[str] = []
        self.environment: dict[str, str] = {}
        self.codec, self.partitions = "gzip", 4
        self.has_stacked_disk = self.has_relay = self.has_rival = False
        self.delay_s = 0.0
        self.is_recorded = threading.Event()
        for cgroup in set(self.cgroups.values()):
            cgroup.mkdir()
            self.callback(cgroup.rmdir)

    def start(self, command: list[str], **options: Any) -> subprocess.Popen[str]:
        def end() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

        process = subprocess.Popen(command, text=True, process_group=0, **options)
        self.callback(end)
        return process

    def confined(self, command: list[str]) -> list[str]:
        joins = [f"echo 0 >{shlex.quote(str(cgroup))}/cgroup.procs" for cgroup in self.cgroups.values()]
        return ["sh", "-ec", "; ".join([*joins, 'exec "$@"']), "sh", *command]

    def new_loop(self, backing: str) -> str:
        device = sh(f"losetup --find --show {backing}")
        self.callback(sh, f"losetup --detach {device}")
        return device

    def make_disk(self) -> None:
        """It is in memory, or whatever else used the machine's own disk would be a fault too."""
        sh(f"truncate -s 256M {self.folder}/disk")
        self.disk = self.disk_beneath = self.new_loop(f"{self.folder}/disk")
        if self.has_stacked_disk:
            self.disk = self.new_loop(f"--direct-io=on {self.disk_beneath}")
        self.data.mkdir()
        sh(f"mkfs.ext4 -q -b 4096 -E nodiscard,lazy_itable_init=1,lazy_journal_init=1 {self.disk}")
        sh(f"mount -o noinit_itable {self.disk} {self.data}")
        self.callback(sh, f"umount {self.data}")
        fill = ["dd", "if=/dev/zero", f"of={self.data}/customers", "bs=1M", "count=32", "conv=fsync", "status=none"]
        subprocess.run(self.confined(fill), check=True)

    def start_redis(self) -> None:
        # Debian's server is this program under another name, and its own package would start a service.
        options = ["--bind", self.redis, "--save", "", "--enable-debug-command", "yes"]
        self.start(["redis-server", *options], executable="redis-check-rdb", stdout=subprocess.DEVNULL)

    def start_feed(self, command: list[str]) -> str:
        """Returns the line that the producer prints once it is ready."""
        environment = os.environ | {"SEED": str(self.chance.randrange(1 << 30))}
        with open(self.folder / "feed.log", "w") as log:
            self.feed = self.start(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        assert self.feed.stdout
        return self.feed.stdout.readline().strip()

    def tell_feed(self, line: str) -> int:
        """Returns how many orders it has sent."""
        assert self.feed.stdin and self.feed.stdout
        print(line, file=self.feed.stdin, flush=True)
        return int(self.feed.stdout.readline())

    def start_consumer(self, totals: str = "totals") -> None:
        self.totals = self.folder / totals
        settings = {"BROKER": self.broker, "REDIS": self.redis, "QUEUE": self.name, "TOTALS": str(self.totals)}
        environment = os.environ | settings | self.environment
        self.consumer = self.start(self.confined(self.command), env=environment, cwd=self.data)

    def set_limit(self, controller: str, v2: tuple[str, object], v1: tuple[str, object]) -> None:
        name, value = v2 if (self.cgroups[controller] / v2[0]).exists() else v1
        (self.cgroups[controller] / name).write_text(str(value))

    def cpu_s(self) -> float:
        tasks = Path(f"/proc/{self.consumer.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def counters(self) -> dict[str, float]:
        if self.consumer.poll() is not None:
            raise RuntimeError(f"the consumer of {self.name} has ended with status {self.consumer.returncode}")
        words = self.totals.read_text().split() if self.totals.exists() else []
        done, lag_s = words[:2] or ("0", "0")
        return {"time_s": time.time(), "sent": self.tell_feed("count"), "done": int(done), "lag_s": float(lag_s)}
