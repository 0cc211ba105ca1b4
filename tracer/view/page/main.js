// Puts the views together: the tabs, the search, and the keys that work everywhere.

import { Chart, EVERYWHERE } from "./chart.js";
import { controlByKeys, controlByMouse } from "./controls.js";
import { showDetails, showSlowestCall } from "./details.js";
import { byId, element, onKeys } from "./dom.js";
import { flameScene } from "./flame.js";
import { beginStep, followLocation, remember } from "./location.js";
import { data, functions, totalOf } from "./model.js";
import { colorOf, readTheme } from "./paint.js";
import { controlPanes } from "./resize.js";
import { choose, listen, search, state } from "./state.js";
import { showSummary } from "./summary.js";
import { moveInTable, showTable } from "./table.js";
import { timelineScene } from "./timeline.js";
import { countText, durationText, percentText } from "./units.js";

// Each gets its chart when it is first shown.
const TABS = [
	{ title: "Top-down", makeScene: () => flameScene(data.top_down, false) },
	{ title: "Merged recursion", makeScene: () => flameScene(data.merged, false) },
	{ title: "Bottom-up", makeScene: () => flameScene(data.bottom_up, true) },
	{ title: "Timeline", makeScene: timelineScene },
].filter(
	(tab) =>
		tab.makeScene !== timelineScene || data.timeline.calls.length || data.timeline.marks.length,
);
const LEGEND = {
	native: "function",
	library: "library call",
	python: "Python",
	syscall: "system call",
	sampled: "sampled",
	blocked: "blocked",
	preempted: "preempted",
	merged: "merged",
};

let shownChart = null;

function drawLegend() {
	const theme = readTheme();
	const kinds = new Set(shownChart.scene.rows.flatMap((row) => row.boxes.map((box) => box.kind)));
	const entries = Object.keys(LEGEND)
		.filter((kind) => kinds.has(kind))
		.map((kind) =>
			element(
				"span",
				{},
				element("i", { style: `background: ${colorOf(theme, kind)}` }),
				LEGEND[kind],
			),
		);
	byId("legend").replaceChildren(...entries);
}

function pointAtChosen() {
	if (shownChart.cursor?.box.fn === state.chosen) return shownChart.draw();
	shownChart.pointAt(state.chosen && shownChart.find(state.chosen));
	if (state.chosen && !shownChart.cursor) {
		byId("status").replaceChildren(
			element("b", {}, state.chosen.name),
			element("span", { className: "told" }, "has no box of its own here."),
		);
	}
}

// To the chosen function's widest box, wherever that is; on the timeline, to its slowest call.
function zoomToChosen() {
	if (!state.chosen) return;
	if (shownChart.scene.placeCall) return showSlowestCall(state.chosen);
	const place = shownChart.find(state.chosen, EVERYWHERE);
	if (!place) return;
	shownChart.zoomTo(place.box);
	shownChart.pointAt(place);
}

function goToCall(fn, call) {
	beginStep();
	showTab(TABS.length - 1);
	const place = shownChart.scene.placeCall(fn, call);
	shownChart.show();
	shownChart.setRange(call.start - call.time / 20, call.time * 1.1);
	shownChart.pointAt(place ?? null);
}

function goToTab(index) {
	beginStep();
	showTab(index);
}

function showTab(index) {
	const tab = TABS[index];
	shownChart?.hide();
	tab.chart ??= new Chart(tab.makeScene());
	shownChart = tab.chart;
	TABS.forEach((other) => {
		other.button.ariaSelected = other === tab;
	});
	byId("chart").ariaLabel = tab.title;
	drawLegend();
	shownChart.show();
	pointAtChosen();
	remember();
}

// In the words of a flame graph's search. A match within another is in that one's time already.
function describeMatches(matches) {
	if (!matches.length) return "No match";
	const time = totalOf(new Set(matches.map(({ id }) => id)));
	const calls = matches.reduce((sum, fn) => sum + fn.calls, 0);
	const share = percentText(time, data.top_down.nodes[3]);
	return `Matched ${durationText(time)} (${share}), ${countText(calls, "call")}, ${countText(matches.length, "function")}`;
}

function showMatches() {
	byId("matches").textContent = state.matches ? describeMatches([...state.matches]) : "";
	shownChart.draw();
}

function describeView() {
	const { from, to, isZoomed, cursor } = shownChart;
	const tab = TABS.findIndex(({ chart }) => chart === shownChart);
	return {
		tab: tab && tab + 1,
		zoom: isZoomed && `${from}_${to}`,
		function: state.chosen?.name,
		box: cursor && `${cursor.row}_${cursor.box.start}`,
		search: byId("search").value,
	};
}

// The address may have been typed, or be that of another trace's page.
function showView(view) {
	const [from, to] = (view.zoom ?? "").split("_").map(Number);
	const [row, start] = (view.box ?? "").split("_").map(Number);
	showTab(TABS[view.tab - 1] ? view.tab - 1 : 0);
	byId("search").value = view.search ?? "";
	search(byId("search").value);
	choose(functions.find(({ name }) => name === view.function) ?? null, "address");
	const box = shownChart.scene.rows[row]?.boxes.find((other) => other.start === start);
	if (box && (box.fn ?? null) === state.chosen) shownChart.pointAt({ row, box });
	shownChart.setRange(from < to ? from : shownChart.start, from < to ? to - from : Infinity);
}

function clearSearch() {
	byId("search").value = "";
	search("");
}

function stepBack() {
	if (state.chosen || shownChart.cursor) choose(null, "keys");
	else if (state.matches) clearSearch();
	else shownChart.reset();
}

function controlSearch() {
	const input = byId("search");
	const goToTable = () => {
		byId("functions").focus();
		moveInTable(-Infinity);
	};
	input.addEventListener("input", () => search(input.value));
	onKeys(input, {
		Enter: goToTable,
		ArrowDown: goToTable,
		Escape: () => {
			clearSearch();
			byId("chart").focus();
		},
	});
}

function controlPage() {
	for (const id of ["search", "help"])
		byId(id).addEventListener("keydown", (event) => event.stopPropagation());
	onKeys(document, {
		...Object.fromEntries(TABS.map((_, index) => [index + 1, () => goToTab(index)])),
		0: () => shownChart.reset(),
		"+": () => shownChart.zoomBy(0.5),
		"=": () => shownChart.zoomBy(0.5),
		"-": () => shownChart.zoomBy(2),
		"/": () => {
			byId("search").focus();
			byId("search").select();
		},
		"?": () => byId("help").showModal(),
		t: () => shownChart.fold(),
		c: () => byId("chart").focus(),
		f: () => byId("functions").focus(),
		Escape: stepBack,
	});
	byId("show-help").onclick = () => byId("help").showModal();
	byId("reset").onclick = () => {
		shownChart.reset();
		byId("chart").focus();
	};
}

TABS.forEach((tab, index) => {
	tab.button = element(
		"button",
		{ type: "button", role: "tab", onclick: () => goToTab(index) },
		tab.title,
	);
	byId("tabs").append(tab.button);
});
showSummary();
showTable(zoomToChosen);
showDetails(goToCall);
showTab(0);
listen("choice", (source) => (source === "chart" ? shownChart.draw() : pointAtChosen()));
listen("search", showMatches);
controlByMouse(() => shownChart);
controlByKeys(() => shownChart);
controlSearch();
controlPage();
controlPanes();
followLocation(describeView, showView);
new ResizeObserver(() => shownChart.draw()).observe(byId("chart"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
	drawLegend();
	shownChart.draw();
});
byId("chart").focus({ focusVisible: false });
