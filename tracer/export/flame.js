// Zoom and search for the flame graph that flame.c writes. It lies in a CDATA section,
// after view/search.js.

const MARGIN = 12;
const ROW = 18;
const CHARACTER = 6.7;
const BAR = 54;
const SHADES = 5;
const NARROWEST = 0.7;
const MAX_ROWS = 400;
const MAX_CALLERS = 4;

const root = document.documentElement;
const canvas = document.getElementById("frames");
const linesOf = (id) => document.getElementById(id).textContent.split("\n").slice(0, -1);
const entries = linesOf("names").map((line, index) => {
	const [name, file] = line.split("\t");
	return { name, file, index };
});
const names = entries.map(({ name }) => name);
const hues = linesOf("hues");
const frames = readFrames();
const isComparison = frames[0].old !== null;
const state = {
	zoomed: frames[0],
	chosen: null,
	side: "now",
	isSearching: false,
	pendingSearch: 0,
};
const frameOf = new WeakMap();

// Splitting the text instead would make millions of strings.
function forEachLineOfNumbers(text, take) {
	const numbers = [];
	for (let at = 0, column = 0, number = 0; at < text.length; at++) {
		if (text[at] > " ") {
			number = 10 * number + text.charCodeAt(at) - 48;
			continue;
		}
		numbers[column++] = number;
		number = 0;
		if (text[at] === "\n") {
			take(numbers);
			column = 0;
		}
	}
}

function readFrames() {
	const all = [];
	const path = [];
	const figuresAt = (numbers, at) => ({
		calls: numbers[at],
		total: numbers[at + 1],
		self: numbers[at + 2],
	});
	forEachLineOfNumbers(document.getElementById("paths").textContent, (numbers) => {
		const depth = numbers[0];
		const frame = {
			depth,
			name: numbers[1],
			paint: numbers[2],
			now: figuresAt(numbers, 3),
			old: numbers.length > 6 ? figuresAt(numbers, 6) : null,
			parent: depth ? path[depth - 1] : null,
			children: [],
			width: 0,
			isMatch: false,
			inMatch: false,
			matched: 0,
		};
		frame.parent?.children.push(frame);
		path[depth] = frame;
		all.push(frame);
	});
	return all;
}

// Medians need not add up, so a frame is widened if its callees would not fit.
function measure() {
	for (let i = frames.length; i--; ) {
		const frame = frames[i];
		let width = 0;
		let matched = 0;
		for (const child of frame.children) {
			width += child.width;
			matched += child.matched;
		}
		frame.width = Math.max(width, frame[state.side].total);
		frame.matched = frame.isMatch ? frame[state.side].total : matched;
	}
}

function duration(ns) {
	const [size, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : [1e3, "us"];
	return `${(Math.floor(ns / (size / 1000)) / 1000).toFixed(3)} ${unit}`;
}

const count = new Intl.NumberFormat("en-US").format;
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(2)}%`;

function change(old, now) {
	const size = `${now < old ? "" : "+"}${((100 * (now - old)) / old).toFixed(1)}%`;
	return `${duration(old)} → ${duration(now)}${old ? ` (${size})` : ""}`;
}

function describe({ name, now, old, paint, parent }) {
	const whole = frames[0].now.total;
	const parts = old
		? [`total ${change(old.total, now.total)}`, `self ${change(old.self, now.self)}`]
		: [now.total, now.self].map(
				(time, i) => `${i ? "self" : "total"} ${duration(time)} (${percent(time, whole)})`,
			);
	if (old) parts.push(`${count(old.calls)} → ${counted(now.calls, "call")}`);
	else if (hues[Math.floor(paint / SHADES)] === "sampled") parts.push("sampled");
	else if (parent) parts.push(counted(now.calls, "call"));
	return `${names[name]}: ${parts.join(", ")}`;
}

function add(parent, tag, attributes, text = "") {
	const isHtml = parent.localName === "foreignObject" || parent instanceof HTMLElement;
	const space = isHtml ? "http://www.w3.org/1999/xhtml" : root.namespaceURI;
	const element = document.createElementNS(space, tag);
	for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
	element.textContent = text;
	return parent.appendChild(element);
}

const holder = add(root, "foreignObject", { width: "100%", height: BAR });
const bar = add(holder, "div", { id: "bar" });
const controls = add(bar, "div", { id: "controls" });
const input = add(controls, "input", {
	id: "search",
	type: "search",
	placeholder: "Search: a name, a file or an expression",
	"aria-label": "Search",
});
const reset = add(controls, "button", { id: "reset" }, "Reset zoom");
const swap = isComparison && add(controls, "button", { id: "swap" }, "Widths: new");
const matched = add(controls, "span", { id: "matched", role: "status" });
const details = add(bar, "div", { id: "details", role: "status" });
const barTop = Number(root.dataset.top) - 4;

function drawFrame(frame, x, row, width, isCaller) {
	const y = row * ROW;
	const group = add(canvas, "g", {});
	const name = [...names[frame.name]];
	const room = Math.floor((width - 6) / CHARACTER);
	const paint = `${hues[Math.floor(frame.paint / SHADES)]} s${frame.paint % SHADES}`;
	group.classList.toggle("caller", isCaller);
	group.classList.toggle("match", frame.isMatch);
	group.classList.toggle("unmatched", state.isSearching && !frame.isMatch);
	group.classList.toggle("chosen", frame === state.chosen);
	add(group, "title", {}, describe(frame));
	const inner = width > 2 ? width - 0.7 : width;
	add(group, "rect", { class: paint, x, y, width: inner, height: ROW - 1, rx: 2 });
	if (room >= 3) {
		const text = name.length <= room ? name : [...name.slice(0, room - 1), "…"];
		add(group, "text", { x: x + 3, y: y + 12 }, text.join(""));
	}
	frameOf.set(group, frame);
}

// The root and the nearest callers. Returns how many rows they take.
function drawCallers(width) {
	const callers = [];
	for (let frame = state.zoomed.parent; frame; frame = frame.parent) callers.push(frame);
	callers.reverse();
	const skipped = callers.length > MAX_CALLERS + 2 ? callers.length - MAX_CALLERS - 1 : 0;
	if (skipped) callers.splice(1, skipped, null);
	callers.forEach((frame, row) => {
		if (frame) drawFrame(frame, MARGIN, row, width, true);
		else drawNote(row, `… ${counted(skipped, "more caller")}`);
	});
	return callers.length;
}

function drawNote(row, text) {
	add(canvas, "text", { class: "remark", x: MARGIN + 3, y: row * ROW + 12 }, text);
}

// Returns the number of rows, with those above.
function drawCallees(firstRow, width) {
	const scale = width / (state.zoomed.width || 1);
	const pending = [[state.zoomed, MARGIN, firstRow]];
	let rows = firstRow;
	while (pending.length) {
		const [frame, left, row] = pending.pop();
		rows = Math.max(rows, row + 1);
		if (row === MAX_ROWS) continue;
		drawFrame(frame, left, row, frame === state.zoomed ? width : frame.width * scale, false);
		let x = left;
		let hidden = 0;
		for (const child of frame.children) {
			if (child.width * scale < NARROWEST) {
				hidden += child.matched * scale;
			} else {
				pending.push([child, x, row + 1]);
				x += child.width * scale;
			}
		}
		if (hidden >= 0.05) {
			const place = { x, y: (row + 1) * ROW, width: Math.max(hidden, 1), height: ROW - 1 };
			add(canvas, "rect", { class: "hidden-match", ...place });
		}
	}
	if (rows > MAX_ROWS) drawNote(MAX_ROWS, "Click a frame to go deeper.");
	return rows;
}

function draw() {
	canvas.replaceChildren();
	// Leaves room for a scroll bar, which may come with the new height.
	const width = Math.max(window.innerWidth - 2 * MARGIN - 12, 200);
	const rows = drawCallees(drawCallers(width), width);
	root.setAttribute("height", Math.max(barTop + BAR + (rows + 2) * ROW, window.innerHeight));
	reset.disabled = state.zoomed === frames[0];
	placeBar();
}

function placeBar() {
	holder.setAttribute("y", Math.max(barTop, window.scrollY));
}

function search() {
	state.isSearching = input.value.trim() !== "";
	// biome-ignore lint/correctness/noUndeclaredVariables: it is in search.js
	const found = state.isSearching ? findMatches(input.value, entries.slice(1)) : [];
	const matches = new Set(found.map(({ index }) => index));
	for (const frame of frames) {
		frame.isMatch = Boolean(frame.parent && matches.has(frame.name));
		frame.inMatch = Boolean(frame.parent?.isMatch || frame.parent?.inMatch);
	}
	measure();
	showMatched();
	draw();
}

// A match within another is in that one's time already.
function showMatched() {
	const found = frames.filter((frame) => frame.isMatch);
	const outermost = found.filter((frame) => !frame.inMatch);
	const sum = (list, side, key) => list.reduce((total, frame) => total + frame[side][key], 0);
	const time = sum(outermost, "now", "total");
	const parts = [
		isComparison
			? change(sum(outermost, "old", "total"), time)
			: `${duration(time)} (${percent(time, frames[0].now.total)})`,
		(isComparison ? `${count(sum(found, "old", "calls"))} → ` : "") +
			counted(sum(found, "now", "calls"), "call"),
		counted(new Set(found.map((frame) => frame.name)).size, "function"),
	];
	if (state.zoomed.parent)
		parts.push(`${percent(state.zoomed.matched, state.zoomed[state.side].total)} of this zoom`);
	const text = found.length ? `Matched ${parts.join(", ")}` : "No match";
	matched.textContent = state.isSearching ? text : "";
}

function zoom(frame) {
	state.zoomed = frame;
	state.chosen &&= frame;
	window.scrollTo(0, Math.min(window.scrollY, barTop));
	showMatched();
	draw();
}

function nextFrame(frame, key) {
	const shown = (list) => list.filter((other) => other.width > 0);
	if (key === "ArrowUp") return frame.parent;
	if (key === "ArrowDown") return shown(frame.children)[0];
	const siblings = frame === state.zoomed ? [] : shown(frame.parent.children);
	return siblings[siblings.indexOf(frame) + (key === "ArrowLeft" ? -1 : 1)];
}

function move(key) {
	state.chosen = state.chosen ? (nextFrame(state.chosen, key) ?? state.chosen) : state.zoomed;
	if (state.chosen.depth < state.zoomed.depth) zoom(state.chosen);
	else draw();
	details.textContent = describe(state.chosen);
	const box = canvas.querySelector(".chosen")?.getBoundingClientRect();
	if (box && (box.top < BAR || box.bottom > window.innerHeight))
		window.scrollBy(0, box.top - window.innerHeight / 2);
}

function onKey(event) {
	if (event.key === "Escape") {
		if (event.target !== input && state.zoomed.parent) return zoom(frames[0]);
		input.value = "";
		input.blur();
		search();
	} else if (event.target === input) {
		if (event.key === "Enter") input.blur();
	} else if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
		event.preventDefault();
		input.focus();
	} else if (event.key.startsWith("Arrow") && !event.altKey) {
		event.preventDefault();
		move(event.key);
	} else if (event.key === "Enter" && state.chosen && event.target.localName !== "button") {
		zoom(state.chosen);
	}
}

function swapWidths() {
	state.side = state.side === "now" ? "old" : "now";
	swap.textContent = `Widths: ${state.side === "now" ? "new" : "old"}`;
	measure();
	zoom(state.zoomed.width ? state.zoomed : frames[0]);
}

canvas.addEventListener("click", (event) => {
	const frame = frameOf.get(event.target.parentNode);
	if (frame) zoom(frame);
});
root.addEventListener("mouseover", (event) => {
	const frame = frameOf.get(event.target.parentNode) ?? state.chosen;
	details.textContent = frame ? describe(frame) : "";
});
// Keys that are typed during one search lead to only one more.
input.addEventListener("input", () => {
	cancelAnimationFrame(state.pendingSearch);
	state.pendingSearch = requestAnimationFrame(search);
});
reset.addEventListener("click", () => zoom(frames[0]));
if (swap) swap.addEventListener("click", swapWidths);
window.addEventListener("keydown", onKey);
window.addEventListener("resize", draw);
window.addEventListener("scroll", placeBar);

root.removeAttribute("viewBox");
root.setAttribute("width", "100%");
canvas.setAttribute("transform", `translate(0 ${barTop + BAR + 6})`);
search();
