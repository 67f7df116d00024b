// Reads what page.c has packed.

function inflated(text) {
	const letters = atob(text);
	const bytes = new Uint8Array(letters.length);
	for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
	return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

export function unpackJson(text) {
	return inflated(text).json();
}

/** Fills the array from that index on. */
export async function unpackNumbers(text, numbers, first = 0) {
	const bytes = new Uint8Array(await inflated(text).arrayBuffer());
	for (let at = 0, i = first; at < bytes.length; i++) {
		let number = 0;
		let scale = 1;
		for (; bytes[at] >= 128; scale *= 128) number += (bytes[at++] - 128) * scale;
		numbers[i] = number + bytes[at++] * scale;
	}
	return numbers;
}
