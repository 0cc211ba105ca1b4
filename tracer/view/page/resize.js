// Handles that change the size of a pane or a column.

import { byId } from "./dom.js";

const LEAST_PANE = 80;

// The axis is "X" or "Y". Setting gets the size that is wanted, in pixels.
export function makeHandle(handle, axis, getSize, setSize) {
	let offset = null;
	handle.addEventListener("pointerdown", (event) => {
		offset = getSize() - event[`client${axis}`];
		handle.setPointerCapture(event.pointerId);
		event.preventDefault();
	});
	handle.addEventListener("pointermove", (event) => {
		if (offset !== null) setSize(offset + event[`client${axis}`]);
	});
	handle.addEventListener("lostpointercapture", () => {
		offset = null;
	});
	return handle;
}

// A pane's size is kept as a share, so that it follows the window's.
export function controlPanes() {
	const main = document.querySelector("main");
	for (const [pane, axis, extent] of [
		["charts", "Y", "Height"],
		["functions", "X", "Width"],
	]) {
		const handle = byId(`${pane}-edge`);
		const setSize = (size) => {
			const whole = main[`client${extent}`];
			const share = (100 * Math.max(Math.min(size, whole - LEAST_PANE), LEAST_PANE)) / whole;
			main.style.setProperty(`--${pane}-size`, `${share}%`);
		};
		makeHandle(handle, axis, () => byId(pane)[`offset${extent}`], setSize);
	}
}
