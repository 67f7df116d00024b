"""Runs a wave: some healthy nodes and some faulty ones, side by side, and records each."""

import contextlib
import json
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .clients import Client
from .faults import FAULTS, Fault
from .node import Node

HEALTHY_NODES = 4
MAX_FAULTY_NODES = 5
SETTLE_S = 2
REJOIN_S = 20
MAX_SETTLING_ROUNDS = 120
MAX_START_S = 60
RESTART_S = 3  # for which a restarted node's orders pile up


def faults_of(node: Node) -> list[Fault]:
    """A node is named after its faults."""
    return [FAULTS[name] for name in node.name.split("+") if name in FAULTS]


def starts_late(node: Node) -> bool:
    return any(fault.starts_late for fault in faults_of(node))


def is_apart(node: Node) -> bool:
    return any(fault.is_machine_wide for fault in faults_of(node))


def prepare(node: Node, client: Client) -> None:
    node.command = list(client.command)
    for fault in faults_of(node):
        fault.prepare(node)
    node.make_disk()
    node.start_redis()
    client.start_feed(node)


def pick_spare_member(node: Node, members: dict[str, subprocess.Popen[str]]) -> None:
    """Of two members of a group with one partition, the node is the one that did not get it.

    The mock cluster refuses a member that asks for its share after the leader has. One client then joins
    again, which takes 45 s, and the other exits.
    """

    def is_at_work(name: str) -> bool:
        if members[name].poll() is not None:
            print(f"The group refused the member '{name}', which is started again.", flush=True)
            node.start_consumer(name)
            members[name] = node.consumer
            time.sleep(REJOIN_S)
        totals = node.folder / name
        before = totals.read_text().split()[:1] if totals.exists() else []
        time.sleep(1)
        return bool(before) and totals.read_text().split()[:1] != before

    for _ in range(MAX_SETTLING_ROUNDS):
        busy = [name for name in members if is_at_work(name)]
        if len(busy) == 1 and all(member.poll() is None for member in members.values()):
            (spare,) = set(members) - set(busy)
            node.consumer, node.totals = members[spare], node.folder / spare
            return
    raise RuntimeError("the group did not settle")


def warm_up(node: Node, client: Client) -> None:
    if starts_late(node):
        time.sleep(client.warm_up_s - RESTART_S)
        node.tell_feed(f"rate {node.rate}")
        time.sleep(RESTART_S)
        return
    node.start_consumer()
    members = {"totals": node.consumer}
    if node.has_rival:
        node.start_consumer("rival")
        members["rival"] = node.consumer
    node.tell_feed(f"rate {node.rate}")
    time.sleep(client.warm_up_s)
    if node.has_rival:
        pick_spare_member(node, members)
    if is_apart(node):
        node.tell_feed("rate 0")


def inject(node: Node) -> None:
    for fault in faults_of(node):
        fault.inject(node)
    time.sleep(SETTLE_S)


def record(node: Node, peers: list[Node], folder: Path, duration_s: float, options: list[str]) -> None:
    """Writes the recording, and beside it the truth."""
    if starts_late(node):
        # The recorders take seconds to start side by side, by which time it would not be young.
        for peer in peers:
            if not starts_late(peer):
                peer.is_recorded.wait(MAX_START_S)
        node.start_consumer()
        time.sleep(0.2)
        # It would otherwise have caught up before its own recorder had begun.
        node.consumer.send_signal(signal.SIGSTOP)
    output = folder / f"{node.name}.data"
    command = ["ebprof", "record", "-p", str(node.consumer.pid), "-d", str(duration_s), "--node", node.name]
    with subprocess.Popen([*command, "-o", str(output), *options], stderr=subprocess.PIPE, text=True) as recorder:
        assert recorder.stderr
        said = recorder.stderr.readline()
        node.is_recorded.set()
        node.consumer.send_signal(signal.SIGCONT)
        first = node.counters()
        time.sleep(duration_s)
        last = node.counters()
        said += recorder.stderr.read()
    if recorder.returncode:
        raise RuntimeError(said)
    truth = {
        "verdicts": [fault.verdict for fault in faults_of(node)] or ["healthy"],
        "upstreams": {fault.verdict: fault.upstream(node) for fault in faults_of(node) if fault.upstream},
        "rate": node.rate,
        "has_work": node.partitions > 1,
        "first": first,
        "last": last,
    }
    output.with_suffix(".json").write_text(json.dumps(truth))


def start_noise(node: Node) -> None:
    """Up to a fifth of a core goes to a process that wakes in bursts."""
    burst_s = node.chance.uniform(0, 0.02)
    node.start(["sh", "-c", f"while :; do timeout {burst_s + 0.001:.3f} shares 1000; sleep 0.1; done"])


def run_wave(
    client: Client, faulty: list[str], chance: random.Random, folder: Path, duration_s: float, options: list[str]
) -> None:
    names = [f"healthy-{i}" for i in range(HEALTHY_NODES)] + faulty
    rate = chance.uniform(200, 400)
    folder.mkdir(parents=True)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(names)) as pool:
        nodes = [
            stack.enter_context(Node(i + 1, name, rate * chance.uniform(0.95, 1.05), random.Random(chance.random())))
            for i, name in enumerate(names)
        ]
        for node in nodes:
            prepare(node, client)
        list(pool.map(lambda node: warm_up(node, client), nodes))
        start_noise(nodes[0])
        together = [node for node in nodes if not is_apart(node)]
        list(pool.map(inject, together))
        list(pool.map(lambda node: record(node, together, folder, duration_s, options), together))
        for node in filter(is_apart, nodes):
            node.tell_feed(f"rate {node.rate}")
            inject(node)
            record(node, [], folder, duration_s, options)
