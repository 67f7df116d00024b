// Compiles, runs and drops eight scripts, which differ only in their names and take 0.1 s each.
const vm = require("node:vm");

// The recorder is reading Node's symbols meanwhile.
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
for (let number = 0; number < 8; number++) {
  const source = `(function outer_${number}(stop) {
    function inner_${number}(count) {
      let value = 1;
      for (let i = 0; i < count; i++) value = (value * 31 + i) | 0;
      return value;
    }
    while (Date.now() < stop) inner_${number}(10000);
  })`;
  const job = vm.runInThisContext(source, `file_${number}.js`);
  for (let part = 0; part < 2; part++) {
    job(Date.now() + 50);
    globalThis.gc();
  }
}
