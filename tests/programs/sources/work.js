// Computes for argv[2] seconds in hotLoop, which gets inlined, then in a worker, litters and waits.
const { Worker, isMainThread, workerData } = require("node:worker_threads");

function hotLoop(count) {
  let value = 1;
  for (let i = 0; i < count; i++) value = (value * 31 + i) | 0;
  return value;
}

class Parser {
  tokenise(rounds) {
    let sum = 0;
    for (let i = 0; i < rounds; i++) sum ^= hotLoop(200);
    return sum;
  }
}

function consume(seconds) {
  const parser = new Parser();
  for (const stop = Date.now() + seconds * 1000; Date.now() < stop; ) parser.tokenise(1000);
}

function handle(seconds) {
  JSON.parse("1", function revive() {
    consume(seconds);
  });
}

// Its closure is new each time, and so is moved at every collection.
function litter(seconds) {
  let kept = [];
  for (const stop = Date.now() + seconds * 1000; Date.now() < stop; ) {
    const fill = () => {
      for (let i = 0; i < 20000; i++) kept.push({ i });
    };
    fill();
    if (kept.length > 300000) kept = [];
  }
}

function größe(seconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, seconds * 1000);
}

function inWorker() {
  consume(workerData);
}

if (isMainThread) {
  const seconds = Number(process.argv[2] ?? 0.6);
  handle(seconds);
  litter(seconds / 2);
  new Worker(__filename, { workerData: seconds / 2 }).on("exit", () => größe(0.2));
} else {
  inWorker();
}
