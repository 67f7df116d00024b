function hotLoop(count) {
  let value = 1;
  for (let i = 0; i < count; i++) value = (value * 31 + i) | 0;
  return value;
}

function consume() {
  let sum = 0;
  for (const end = Date.now() + 1000; Date.now() < end; ) sum += hotLoop(100000);
  return sum;
}

consume();
