// Numbers as the command prints them.

// The least time for a unit, the nanoseconds in its thousandth, and its name.
const UNITS = [
	[6e13, 3.6e9, "h"],
	[1e12, 6e7, "m"],
	[1e9, 1e6, "s"],
	[1e6, 1e3, "ms"],
	[0, 1, "us"],
];
const GROUPED = new Intl.NumberFormat("en-US");

export function durationText(ns) {
	const [, thousandth, unit] = UNITS.find(([least]) => ns >= least);
	return `${(Math.floor(ns / thousandth) / 1000).toFixed(3)} ${unit}`;
}

// A multiple of the step, with as many digits as tell it from the next.
export function tickText(ns, step) {
	const [size, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : [1e3, "us"];
	const digits = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
	return ns ? `${(ns / size).toFixed(digits)} ${unit}` : "0";
}

export function countText(count, noun) {
	return GROUPED.format(count) + (noun ? ` ${noun}${count === 1 ? "" : "s"}` : "");
}

export function percentText(part, whole) {
	return `${(whole ? Math.round((part / whole) * 10000) / 100 : 0).toFixed(2)}%`;
}

// A point in time keeps its microseconds, however late it is.
export function instantText(ns) {
	return ns < 1e9 ? durationText(ns) : `${(Math.floor(ns / 1e3) / 1e6).toFixed(6)} s`;
}
