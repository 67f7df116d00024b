// `forget` keeps buffers, whose bytes are native, and `finish` closes its stream of zlib's.
const zlib = require("node:zlib");

const kept = [];

function forget() {
	kept.push(Buffer.alloc(65536, 1));
}

function finish() {
	zlib.deflateSync("x");
}

console.log("ready");
setInterval(() => {
	forget();
	for (let i = 0; i < 8; i++) finish();
}, 10);
