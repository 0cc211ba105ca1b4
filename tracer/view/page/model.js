// The trace, from the JSON that page_data.c writes. Times are in nanoseconds. Long lists are flat,
// with so many numbers to an item:
//
//   histogram          from, to, calls
//   examples           a call's duration, thread, level, start, length on the timeline; slowest first
//   callers, callees   function, its caller or callee (0 for none), calls, time, time with nested
//                      calls, whether it is sampled
//   searched           level, function, total; each path comes before those below it
//   a source's lines   number, text, calls, their time, the weight of its samples
//   a flame's nodes    parent, function, calls, total, self; parents come first, and 0 is the root.
//                      Function 0 stands for merged paths, and its calls are their count.
//   timeline.calls     thread, level, function (0 for merged calls), calls, start, duration
//   timeline.waits     thread, whether it was preempted, the function that waited, start, duration
//   timeline.marks     thread, time, text

import { byId } from "./dom.js";

export const data = JSON.parse(byId("data").textContent);

export function* items(numbers, size) {
	for (let i = 0; i < numbers.length; i += size) yield numbers.slice(i, i + size);
}

// Each has the members that data.columns names; the figures are those of `ftr report`, and
// data.fields gives their keys and titles.
export const functions = data.functions.map((values) => {
	const fn = { callers: [], callees: [] };
	data.columns.forEach((column, i) => {
		fn[column] = values[i];
	});
	return fn;
});

export const functionsById = new Map(functions.map((fn) => [fn.id, fn]));

for (const side of ["callers", "callees"]) {
	for (const [id, other, calls, time, withNested, isSampled] of items(data[side], 6)) {
		const fn = functionsById.get(other);
		functionsById.get(id)?.[side].push({ fn, calls: isSampled ? null : calls, time, withNested });
	}
}

// "total" or "self", with a ? if compensation's error may be all of it.
export function errorMark(fn, time) {
	const error = fn[`${time}_error_ns`];
	return typeof error === "number" && fn[`${time}_ns`] <= error ? "?" : "";
}

export function marksOf(fn) {
	return [
		fn.inlined && "inlined",
		fn.untimed && (fn.untimed === "always" ? "untimed" : "partly untimed"),
		fn.step,
		fn.end_inferred && "end inferred",
		fn.kind === "sampled" && "sampled",
	]
		.filter(Boolean)
		.map((mark) => ` [${mark}]`)
		.join("");
}

// The time during which any of the functions was on the stack.
export function totalOf(ids) {
	const { searched } = data;
	let total = 0;
	for (let i = 0, matchLevel = Infinity; i < searched.length; i += 3) {
		if (searched[i] > matchLevel) continue;
		matchLevel = ids.has(searched[i + 1]) ? searched[i] : Infinity;
		total += matchLevel === Infinity ? 0 : searched[i + 2];
	}
	return total;
}

// Samples with no stacks give no totals.
export const hasTotals = data.table.includes("total_ns");
