// A scene, with the part of it that is in view and the box that the cursor is on.
//
// A scene has rows, the start and end of its axis, hasAxis, describe(box) and a note on what was
// merged. A row has boxes, in order and not overlapping, and may have a title. A box has start, end,
// name, kind, time and, if it is a function's, fn. A place is a row's number and a box in it.
// A scene's homes are the boxes of row 1 that stand for their functions better than any wider one.
// If it has fold(lane), each row with a title has a lane, and placeCall finds a single call.

import { byId, element } from "./dom.js";
import { beginNudge, beginStep, remember } from "./location.js";
import { hasTotals } from "./model.js";
import { firstAfter, paint, ROW } from "./paint.js";
import { choose } from "./state.js";
import { countText, durationText } from "./units.js";

const LEAST_RANGE = 4;
export const EVERYWHERE = [-1, Infinity];

export function describeFunction(fn) {
	const parts = [
		hasTotals && `total ${durationText(fn.total_ns)}`,
		`self ${durationText(fn.self_ns)}`,
		fn.calls && countText(fn.calls, "call"),
	];
	return `whole function: ${parts.filter(Boolean).join(", ")}`;
}

export class Chart {
	cursor = null;
	#frame = byId("chart");
	#scrolled = 0;
	#drawnWidth = 0;

	constructor(scene) {
		this.scene = scene;
		this.start = this.from = scene.start;
		this.end = this.to = Math.max(scene.end, scene.start + 1);
		this.margin = scene.hasAxis ? ROW : 0;
	}

	get width() {
		return this.#frame.clientWidth;
	}

	get height() {
		return this.#frame.clientHeight;
	}

	get isZoomed() {
		return this.from > this.start || this.to < this.end;
	}

	xOf(position) {
		return ((position - this.from) / (this.to - this.from)) * this.#drawnWidth;
	}

	positionAt(x) {
		return this.from + (x / this.width) * (this.to - this.from);
	}

	yOf(row) {
		return this.margin + row * ROW - this.#frame.scrollTop;
	}

	rowAt(y) {
		return Math.floor((y + this.#frame.scrollTop - this.margin) / ROW);
	}

	// Cut to just beyond the canvas, so that a label stays in view.
	edgesOf(box) {
		return [Math.max(this.xOf(box.start), -1), Math.min(this.xOf(box.end), this.#drawnWidth + 2)];
	}

	placeAt(x, y) {
		const row = this.rowAt(y);
		const boxes = (y >= this.margin && this.scene.rows[row]?.boxes) || [];
		const exact = boxes[firstAfter(boxes, this.positionAt(x))];
		// The thinnest boxes are drawn wider than they are.
		const near = boxes[firstAfter(boxes, this.positionAt(x - 1))];
		const box = exact?.start <= this.positionAt(x) ? exact : near;
		return box?.start <= this.positionAt(x + 1) ? { row, box } : null;
	}

	// All charts take turns in one frame.
	show() {
		byId("extent").style.height = `${this.margin + this.scene.rows.length * ROW}px`;
		byId("threshold").textContent = this.scene.note;
		this.#frame.scrollTop = this.#scrolled;
		this.tell(this.cursor);
		this.draw();
	}

	// Folds or unfolds the lane, or without one all of them.
	fold(lane) {
		if (!this.scene.fold) return;
		this.scene.fold(lane);
		const row = this.scene.rows.findIndex(({ boxes }) => boxes.includes(this.cursor?.box));
		this.cursor = row < 0 ? null : { row, box: this.cursor.box };
		this.hide();
		this.show();
	}

	hide() {
		this.#scrolled = this.#frame.scrollTop;
	}

	draw() {
		this.#drawnWidth = this.width;
		byId("reset").disabled = !this.isZoomed;
		paint(byId("canvas"), this);
	}

	tell(place) {
		if (!place) return byId("status").replaceChildren("Click to choose, double-click to zoom.");
		const { name, fn } = place.box;
		byId("status").replaceChildren(
			element("b", { title: name }, name),
			element("span", { className: "told" }, this.scene.describe(place.box)),
			element("span", { className: "told" }, fn ? describeFunction(fn) : ""),
		);
	}

	setRange(from, size) {
		const kept = Math.min(Math.max(size, LEAST_RANGE, this.end * 1e-12), this.end - this.start);
		this.from = Math.max(this.start, Math.min(from, this.end - kept));
		this.to = Math.min(this.from + kept, this.end);
		remember();
		this.draw();
	}

	reset() {
		beginStep();
		this.setRange(this.start, Infinity);
	}

	zoomTo(box) {
		beginStep();
		this.setRange(box.start, box.end - box.start);
	}

	// The position stays where it is on the screen.
	zoomBy(factor, position = this.#focus()) {
		beginNudge();
		this.setRange(position - (position - this.from) * factor, (this.to - this.from) * factor);
	}

	panBy(share) {
		this.setRange(this.from + share * (this.to - this.from), this.to - this.from);
	}

	// Moves the cursor there, and into view. The place may be null.
	pointAt(place) {
		this.cursor = place;
		this.tell(place);
		if (!place) return this.draw();
		const y = this.yOf(place.row);
		const size = this.to - this.from;
		if (y < this.margin || y + ROW > this.height) this.#frame.scrollTop += y - this.height / 2;
		const isAside = place.box.end <= this.from || place.box.start >= this.to;
		this.setRange(isAside ? place.box.start - size / 4 : this.from, size);
	}

	chooseAt(place) {
		this.pointAt(place);
		choose(place?.box.fn ?? null, "chart");
	}

	// Nothing moves, so that a second click finds the same box.
	clickAt(place) {
		this.cursor = place;
		this.tell(place);
		choose(place?.box.fn ?? null, "chart");
	}

	moveAlong(step) {
		if (!this.cursor) return this.moveAcross(1);
		const { row, box } = this.cursor;
		const { boxes } = this.scene.rows[row];
		const next = boxes[(box.isLoose ? firstAfter(boxes, box.start) : boxes.indexOf(box)) + step];
		if (next) this.chooseAt({ row, box: next });
	}

	// To the widest box above or below the cursor. Where its calls end, to the next thread.
	moveAcross(step) {
		const { rows } = this.scene;
		const from = Math.max(this.cursor?.box.start ?? 0, this.from);
		const to = Math.min(this.cursor?.box.end ?? Infinity, this.to);
		let hasCrossed = false;
		for (let row = (this.cursor?.row ?? -1) + step; rows[row]; row += step) {
			const { boxes, title } = rows[row];
			const box =
				widestWithin(boxes, from, to) ?? (hasCrossed && widestWithin(boxes, this.start, this.end));
			if (box) return this.chooseAt({ row, box });
			hasCrossed ||= Boolean(title);
		}
	}

	// The function's home, or else its widest box: in the range that is shown, if it has any there.
	find(fn, range = [this.from, this.to]) {
		const home = this.scene.homes.find((box) => box.fn === fn);
		if (home) return { row: 1, box: home };
		for (const [from, to] of [range, EVERYWHERE]) {
			let best = null;
			this.scene.rows.forEach(({ boxes }, row) => {
				const box = widestWithin(
					boxes.filter((other) => other.fn === fn),
					from,
					to,
				);
				if (box && (!best || box.time > best.box.time)) best = { row, box };
			});
			if (best) return best;
		}
		return null;
	}

	#focus() {
		const from = Math.max(this.cursor?.box.start ?? 0, this.from);
		const to = Math.min(this.cursor?.box.end ?? Infinity, this.to);
		return from <= to ? (from + to) / 2 : (this.from + this.to) / 2;
	}
}

function widestWithin(boxes, from, to) {
	let widest = null;
	for (let i = firstAfter(boxes, from); i < boxes.length && boxes[i].start < to; i++) {
		if (!widest || boxes[i].time > widest.time) widest = boxes[i];
	}
	return widest;
}
