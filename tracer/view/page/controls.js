// The mouse and the keys in the chart. Each takes a function that gives the chart on show.

import { describeFunction } from "./chart.js";
import { byId, element, onKeys } from "./dom.js";

const LEAST_DRAG = 4;
const TIP_GAP = 14;

function showTip(chart, place, event) {
	const tip = byId("tip");
	tip.hidden = !place;
	if (!place) return;
	const { box } = place;
	tip.replaceChildren(
		element("b", {}, box.name),
		element("div", {}, chart.scene.describe(box)),
		element("div", { className: "faint" }, box.fn ? describeFunction(box.fn) : ""),
		element("div", { className: "faint" }, box.fn?.source || box.fn?.module || ""),
	);
	tip.style.left = "0";
	tip.style.left = `${Math.min(event.clientX + TIP_GAP, innerWidth - tip.offsetWidth - TIP_GAP)}px`;
	tip.style.top = `${Math.min(event.clientY + TIP_GAP, innerHeight - tip.offsetHeight)}px`;
}

export function controlByMouse(current) {
	const [frame, canvas] = [byId("chart"), byId("canvas")];
	const placeOf = (event) => current().placeAt(event.offsetX, event.offsetY);
	let drag = null;
	canvas.addEventListener("pointerdown", (event) => {
		drag = { x: event.clientX, y: event.clientY, hasMoved: false };
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", (event) => {
		if (!drag || event.buttons !== 1) return showTip(current(), placeOf(event), event);
		const [dx, dy] = [drag.x - event.clientX, drag.y - event.clientY];
		if (!drag.hasMoved && Math.hypot(dx, dy) < LEAST_DRAG) return;
		drag = { x: event.clientX, y: event.clientY, hasMoved: true };
		byId("tip").hidden = true;
		frame.scrollTop += dy;
		current().panBy(dx / current().width);
	});
	canvas.addEventListener("click", (event) => {
		const chart = current();
		const lane =
			event.offsetY >= chart.margin && chart.scene.rows[chart.rowAt(event.offsetY)]?.lane;
		if (drag?.hasMoved) return;
		if (lane) chart.fold(lane);
		else chart.clickAt(placeOf(event));
	});
	canvas.addEventListener("dblclick", (event) => {
		const place = placeOf(event);
		if (place) current().zoomTo(place.box);
	});
	canvas.addEventListener(
		"wheel",
		(event) => {
			const chart = current();
			const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
			if (event.ctrlKey || event.metaKey)
				chart.zoomBy(2 ** (event.deltaY / 200), chart.positionAt(event.offsetX));
			else if (isSideways) chart.panBy((event.deltaX || event.deltaY) / chart.width);
			else return;
			event.preventDefault();
		},
		{ passive: false },
	);
	for (const type of ["pointerleave", "wheel", "keydown"]) {
		frame.addEventListener(type, () => {
			byId("tip").hidden = true;
		});
	}
	frame.addEventListener("scroll", () => current().draw());
}

export function controlByKeys(current) {
	onKeys(byId("chart"), {
		ArrowLeft: () => current().moveAlong(-1),
		ArrowRight: () => current().moveAlong(1),
		ArrowUp: () => current().moveAcross(-1),
		ArrowDown: () => current().moveAcross(1),
		"Shift+ArrowLeft": () => current().panBy(-0.2),
		"Shift+ArrowRight": () => current().panBy(0.2),
		Enter: () => current().cursor && current().zoomTo(current().cursor.box),
	});
}
