// The chosen function: its figures, its calls, its callers and callees, and its source.

import { byId, element, figure, metered } from "./dom.js";
import { data, errorMark, hasTotals, items, marksOf } from "./model.js";
import { sourceOf } from "./source.js";
import { choose, listen, state } from "./state.js";
import { countText, durationText, instantText, percentText } from "./units.js";

const FIRST_ARCS = 6;
const FIRST_CALLS = 5;
const CALL_FIGURES = ["min", "avg", "p50", "p90", "p99", "max"];
// These fields have places of their own. Any other is listed if it is not zero.
const PLACED_FIELDS = /^(total|self)_((spread|error|avg|min|max|p50|p90|p99)_)?ns$/;

function timeFigure(fn, name, time) {
	const spread = fn[`${time}_spread_ns`];
	const text = durationText(fn[`${time}_ns`]) + errorMark(fn, time);
	const title =
		errorMark(fn, time) && "Within the calibration's error: it may be all the tracer's.";
	return figure(name, spread ? `${text} ± ${durationText(spread)}` : text, title);
}

function fieldFigure(fn, { key, title, whole }) {
	if (!fn[key] || PLACED_FIELDS.test(key)) return "";
	if (whole !== undefined) return figure(title, percentText(fn[key], whole));
	return figure(title, key.endsWith("_ns") ? durationText(fn[key]) : countText(fn[key]));
}

function figuresOf(fn) {
	return element(
		"dl",
		{ className: "figures" },
		hasTotals ? timeFigure(fn, "Total", "total") : "",
		timeFigure(fn, "Self", "self"),
		...data.fields.map((field) => fieldFigure(fn, field)),
	);
}

let showCall = null;

function examplesOf(fn) {
	return [...items(fn.examples, 5)].map(([duration, thread, level, start, time]) => ({
		duration,
		thread,
		level,
		start,
		time,
	}));
}

function callRow(fn, call) {
	const { threads } = data.timeline;
	const thread = threads.length > 1 ? `, thread ${threads[call.thread].tid}` : "";
	return element(
		"button",
		{ type: "button", className: "call", onclick: () => showCall(fn, call) },
		element("span", {}, durationText(call.duration)),
		element("span", { className: "faint" }, `at ${instantText(call.start)}${thread}`),
	);
}

// The slowest of all the function's calls, or of those in one bin.
function listCalls(fn, [from, to, count] = [0, Infinity, 0]) {
	const within = examplesOf(fn).filter(({ duration }) => duration >= from && duration <= to);
	const calls = within.slice(0, count ? Infinity : FIRST_CALLS);
	const range = `${countText(count, "call")} of ${durationText(from)} to ${durationText(to)}`;
	const title = !count ? "Slowest calls" : calls.length < count ? `The slowest of ${range}` : range;
	byId("calls").replaceChildren(
		calls.length ? element("h3", {}, title) : "",
		...calls.map((call) => callRow(fn, call)),
	);
	return calls;
}

export function showSlowestCall(fn) {
	const [slowest] = examplesOf(fn);
	if (slowest) showCall(fn, slowest);
}

function histogramOf(fn) {
	const bins = [...items(fn.histogram, 3)];
	if (!bins.length) return [];
	const tallest = Math.max(...bins.map(([, , calls]) => calls));
	const bars = bins.map(([from, to, calls]) => {
		const title = `${durationText(from)} to ${durationText(to)}: ${countText(calls, "call")}`;
		// A lone slow call must not vanish beside a million quick ones.
		const style = `--height: ${calls && Math.max((100 * calls) / tallest, 4)}%`;
		const onclick = () => {
			const [slowest] = listCalls(fn, [from, to, calls]);
			if (slowest) showCall(fn, slowest);
		};
		const disabled = !calls || !fn.examples.length;
		return element("button", { type: "button", className: "bin", title, style, disabled, onclick });
	});
	const figures = CALL_FIGURES.map((name) => `${name} ${durationText(fn[`total_${name}_ns`])}`);
	return [
		element("h3", {}, `Duration of each call${data.summary.runs > 1 ? ", in all runs" : ""}`),
		element("div", { className: "histogram" }, ...bars),
		element(
			"div",
			{ className: "axis" },
			element("span", {}, figures[0]),
			element("span", {}, figures.at(-1)),
		),
		element("div", { className: "axis" }, figures.slice(1, -1).join(" · ")),
	];
}

// An arc is a caller or a callee, with the calls between it and the chosen function.
function arcRow({ fn, calls, time, withNested }, whole, recurses) {
	const onclick = () => {
		choose(fn, "details");
		byId("details").focus();
	};
	const row = element(
		"button",
		{ type: "button", className: "arc", disabled: !fn, title: fn?.name ?? "", onclick },
		element("span", {}, fn?.name ?? "(no traced caller)"),
		element("span", { className: "faint" }, calls === null ? "sampled" : countText(calls, "call")),
		element("span", {}, durationText(time)),
		recurses ? element("span", {}, durationText(withNested)) : "",
	);
	return metered(row, time, whole);
}

function isRecursive(fn) {
	return [...fn.callers, ...fn.callees].some((arc) => arc.calls && arc.withNested !== arc.time);
}

function recursionNote(fn) {
	const text =
		"It is recursive. The first time leaves out nested calls of this function, so that the rows add up; the second includes them.";
	return isRecursive(fn) ? element("p", { id: "recursion", className: "faint" }, text) : "";
}

function nameOf(fn) {
	const copy = element("button", { type: "button", id: "copy", title: "Copy the name" }, "Copy");
	copy.onclick = async () => {
		await navigator.clipboard.writeText(fn.name);
		copy.textContent = "Copied";
	};
	return element("div", { className: "name" }, element("h2", {}, fn.name + marksOf(fn)), copy);
}

function arcList(fn, side, title) {
	const all = fn[side].sort((a, b) => b.time - a.time || b.calls - a.calls);
	const recurses = isRecursive(fn);
	const list = element("div", { id: side, className: recurses ? "recursive" : "" });
	const append = (arcs) => {
		for (const arc of arcs) list.append(arcRow(arc, fn.total_ns, recurses));
	};
	append(all.slice(0, FIRST_ARCS));
	if (all.length > FIRST_ARCS) {
		const more = element(
			"button",
			{ type: "button", className: "arc faint" },
			element("span", {}, `${countText(all.length - FIRST_ARCS)} more…`),
		);
		more.onclick = () => {
			more.remove();
			append(all.slice(FIRST_ARCS));
			list.children[FIRST_ARCS].focus();
		};
		list.append(more);
	}
	return all.length
		? [element("h3", {}, recurses ? `${title}: time, and with nested calls` : title), list]
		: [];
}

function drawDetails() {
	const fn = state.chosen;
	const panel = byId("details");
	panel.scrollTop = 0;
	if (!fn) {
		const hint = "Choose a function to see its callers, its callees and how long its calls took.";
		return panel.replaceChildren(element("p", { className: "faint" }, hint));
	}
	panel.replaceChildren(
		nameOf(fn),
		element("p", { className: "faint" }, [fn.source, fn.module].filter(Boolean).join(" · ")),
		figuresOf(fn),
		...histogramOf(fn),
		element("div", { id: "calls" }),
		...arcList(fn, "callers", "Callers"),
		...arcList(fn, "callees", "Callees"),
		recursionNote(fn),
		...sourceOf(fn),
	);
	listCalls(fn);
}

// goToCall(fn, call) shows one of a function's examples on the timeline.
export function showDetails(goToCall) {
	showCall = goToCall;
	byId("details").tabIndex = -1;
	listen("choice", drawDetails);
	drawDetails();
}
