// `forget` keeps buffers, whose bytes are native, and `finish` closes its stream of zlib's.
const zlib = require("node:zlib");

const kept = [];

function forget() {
	// This must outweigh the buffers of `finish`, which stay until they are collected.
	for (let i = 0; i < 4; i++) kept.push(Buffer.alloc(65536, 1));
}

function finish() {
	zlib.deflateSync("x");
}

console.log("ready");
setInterval(() => {
	forget();
	for (let i = 0; i < 8; i++) finish();
}, 10);
