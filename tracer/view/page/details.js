// The chosen function: its figures, how long its calls took, its callers and its callees.

import { byId, element, figure, metered } from "./dom.js";
import { data, errorMark, items, marksOf } from "./model.js";
import { choose, listen, state } from "./state.js";
import { countText, durationText, percentText } from "./units.js";

const FIRST_ARCS = 6;
const CALL_FIGURES = ["min", "p50", "p90", "p99", "max"];
// These fields have places of their own. Any other is listed if it is not zero.
const PLACED_FIELDS = /^(total|self)_((spread|error|avg|min|max|p50|p90|p99)_)?ns$/;

function timeFigure(fn, name, time) {
	const spread = fn[`${time}_spread_ns`];
	const text = durationText(fn[`${time}_ns`]) + errorMark(fn, time);
	const title =
		errorMark(fn, time) && "Within the calibration's error: it may be all the tracer's.";
	return figure(
		name,
		typeof spread === "number" ? `${text} ± ${durationText(spread)}` : text,
		title,
	);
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
		timeFigure(fn, "Total", "total"),
		timeFigure(fn, "Self", "self"),
		...data.fields.map((field) => fieldFigure(fn, field)),
	);
}

function histogramOf(fn) {
	const bins = [...items(fn.histogram, 3)];
	if (!bins.length) return [];
	const tallest = Math.max(...bins.map(([, , calls]) => calls));
	const bars = bins.map(([from, to, calls]) => {
		const title = `${durationText(from)} to ${durationText(to)}: ${countText(calls, "call")}`;
		// A lone slow call must not vanish beside a million quick ones.
		const style = `--height: ${calls && Math.max((100 * calls) / tallest, 4)}%`;
		return element("div", { title, style, role: "img" });
	});
	const figures = CALL_FIGURES.map((name) => `${name} ${durationText(fn[`total_${name}_ns`])}`);
	return [
		element("h3", {}, `Duration of each call${data.summary.runs > 1 ? ", in all runs" : ""}`),
		element("div", { className: "histogram" }, ...bars),
		element(
			"div",
			{ className: "axis" },
			element("span", {}, figures[0]),
			element("span", {}, figures.slice(1, -1).join(" · ")),
			element("span", {}, figures.at(-1)),
		),
	];
}

// An arc is a caller or a callee, with the calls between it and the chosen function.
function arcRow({ fn, calls, time }, whole) {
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
	);
	return metered(row, time, whole);
}

function arcList(fn, side, title) {
	const all = fn[side].sort((a, b) => b.time - a.time || b.calls - a.calls);
	const list = element("div", { id: side });
	const append = (arcs) => {
		for (const arc of arcs) list.append(arcRow(arc, fn.total_ns));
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
	return all.length ? [element("h3", {}, title), list] : [];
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
		element("h2", {}, fn.name + marksOf(fn)),
		element("p", { className: "faint" }, [fn.source, fn.module].filter(Boolean).join(" · ")),
		figuresOf(fn),
		...histogramOf(fn),
		...arcList(fn, "callers", "Callers"),
		...arcList(fn, "callees", "Callees"),
	);
}

export function showDetails() {
	byId("details").tabIndex = -1;
	listen("choice", drawDetails);
	drawDetails();
}
