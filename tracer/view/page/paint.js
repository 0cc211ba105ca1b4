// Draws the visible part of a chart on its canvas.

import { state } from "./state.js";
import { tickText } from "./units.js";

export const ROW = 18;
const HUES = { native: 30, library: 105, python: 170, syscall: 335, sampled: 272 };
const LEAST_LABEL = 28;
const LEAST_SHADE = 0.06;
const LEAST_TICK = 110;

export function readTheme() {
	const style = getComputedStyle(document.documentElement);
	const names = [
		"panel",
		"line",
		"text",
		"faint",
		"accent",
		"on-accent",
		"on-box",
		"hover",
		"merged",
		"blocked",
		"preempted",
		"box-saturation",
		"box-lightness",
		"mono",
	];
	return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

// The kind gives the hue, and the name a shade of it, so a function looks the same everywhere.
export function colorOf(theme, kind, name = "") {
	if (!HUES[kind]) return theme[kind] ?? theme.merged;
	let hash = 0;
	for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
	const [turn, lift] = name ? [(hash % 33) - 16, (hash % 7) - 3] : [0, 0];
	return `hsl(${HUES[kind] + turn} ${theme["box-saturation"].trim()}% ${Number(theme["box-lightness"]) + lift}%)`;
}

// The index of the first box that ends after the position.
export function firstAfter(boxes, position) {
	let [low, high] = [0, boxes.length];
	while (low < high) {
		const middle = (low + high) >> 1;
		if (boxes[middle].end > position) high = middle;
		else low = middle + 1;
	}
	return low;
}

function paintBox(painter, box, left, right, y) {
	const { context, theme } = painter;
	const isChosen = box.fn === state.chosen;
	const width = right - left;
	const isDimmed = !isChosen && state.matches && !state.matches.has(box.fn);
	context.globalAlpha = isDimmed ? 0.25 : 1;
	if (box.kind === "mark") {
		context.fillStyle = theme.text;
		context.fillRect(left - 1, y, 2, ROW - 1);
	} else {
		context.fillStyle = isChosen ? theme.accent : colorOf(theme, box.kind, box.name);
		context.fillRect(left, y, width > 3 ? width - 1 : Math.max(width, 1), ROW - 1);
	}
	if (width < LEAST_LABEL) return;
	const room = Math.floor((width - 8) / painter.letter);
	const isStrong = isChosen || box.kind === "blocked" || box.kind === "preempted";
	context.globalAlpha = 1;
	if (isDimmed || box.kind === "mark") context.fillStyle = theme.text;
	else context.fillStyle = isStrong ? theme["on-accent"] : theme["on-box"];
	const label = box.name.length > room ? `${box.name.slice(0, room - 1)}…` : box.name;
	context.fillText(label, left + 4, y + ROW / 2, width - 6);
}

// Of the boxes within one pixel only the first is drawn, but those that stand out go on top.
function paintBoxes(painter, chart, boxes, y, isWanted) {
	let painted = -1;
	for (
		let i = firstAfter(boxes, chart.from - 1);
		i < boxes.length && boxes[i].start <= chart.to;
		i++
	) {
		const [left, right] = chart.edgesOf(boxes[i]);
		if (right <= painted || right < 0 || !isWanted(boxes[i])) continue;
		paintBox(painter, boxes[i], left, right, y);
		painted = Math.max(right, left + 1);
	}
	painter.context.globalAlpha = 1;
}

// A wait that is thinner than a pixel shades that pixel only as much as it covers it.
function paintWaits(painter, chart, boxes, y) {
	const { context, theme } = painter;
	const perPixel = (chart.to - chart.from) / chart.width;
	const cover = { blocked: new Map(), preempted: new Map() };
	for (let i = firstAfter(boxes, chart.from); boxes[i]?.start <= chart.to; i++) {
		const { kind, start, time } = boxes[i];
		const x = Math.floor(chart.xOf(start));
		if (time < perPixel) cover[kind].set(x, (cover[kind].get(x) ?? 0) + time / perPixel);
	}
	for (const [kind, pixels] of Object.entries(cover)) {
		context.fillStyle = theme[kind];
		for (const [x, share] of pixels) {
			context.globalAlpha = Math.min(Math.max(share, LEAST_SHADE), 1);
			context.fillRect(x, y, 1, ROW - 1);
		}
	}
	paintBoxes(painter, chart, boxes, y, (box) => box.time >= perPixel);
}

function paintRow(painter, chart, row, y) {
	const { context, theme } = painter;
	if (row.title) {
		context.fillStyle = theme.hover;
		context.fillRect(0, y, chart.width, ROW - 1);
		context.fillStyle = theme.text;
		context.fillText(row.title, 4, y + ROW / 2);
	}
	if (row.areWaits) return paintWaits(painter, chart, row.boxes, y);
	paintBoxes(painter, chart, row.boxes, y, () => true);
	if (state.matches) paintBoxes(painter, chart, row.boxes, y, (box) => state.matches.has(box.fn));
	if (state.chosen) paintBoxes(painter, chart, row.boxes, y, (box) => box.fn === state.chosen);
}

function paintAxis({ context, theme }, chart) {
	const least = Math.max(((chart.to - chart.from) * LEAST_TICK) / chart.width, 1);
	const power = 10 ** Math.floor(Math.log10(least));
	const step = power * [1, 2, 5, 10].find((digit) => digit * power >= least);
	const first = Math.ceil(chart.from / step);
	context.fillStyle = theme.panel;
	context.fillRect(0, 0, chart.width, ROW);
	for (let i = 0; i <= chart.width / LEAST_TICK; i++) {
		const x = Math.round(chart.xOf((first + i) * step));
		context.fillStyle = theme.line;
		context.fillRect(x, 0, 1, ROW);
		context.fillStyle = theme.faint;
		context.fillText(tickText((first + i) * step, step), x + 4, ROW / 2);
	}
}

export function paint(canvas, chart) {
	const { width, height, scene, cursor } = chart;
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	canvas.style.width = `${width}px`;
	canvas.style.height = `${height}px`;
	const context = canvas.getContext("2d");
	const theme = readTheme();
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = `11px ${theme.mono}`;
	context.textBaseline = "middle";
	const painter = { context, theme, letter: context.measureText("m").width };
	if (!scene.rows.length) {
		context.fillStyle = theme.faint;
		context.textAlign = "center";
		context.fillText("Nothing to draw.", width / 2, height / 2);
		return;
	}
	const last = Math.min(chart.rowAt(height), scene.rows.length - 1);
	for (let row = Math.max(chart.rowAt(0), 0); row <= last; row++)
		paintRow(painter, chart, scene.rows[row], chart.yOf(row));
	if (cursor) {
		const [left, right] = chart.edgesOf(cursor.box);
		if (cursor.box.isLoose) paintBox(painter, cursor.box, left, right, chart.yOf(cursor.row));
		context.strokeStyle = theme.text;
		context.lineWidth = 2;
		context.strokeRect(left, chart.yOf(cursor.row), Math.max(right - left - 1, 1), ROW - 1);
	}
	if (scene.hasAxis) paintAxis(painter, chart);
}
