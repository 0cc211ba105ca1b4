// Puts the views together: the tabs, the search, and the keys that work everywhere.

import { Chart } from "./chart.js";
import { controlByKeys, controlByMouse } from "./controls.js";
import { showDetails } from "./details.js";
import { byId, element, onKeys } from "./dom.js";
import { flameScene } from "./flame.js";
import { data } from "./model.js";
import { colorOf, readTheme } from "./paint.js";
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
].filter((tab) => tab.makeScene !== timelineScene || !data.summary.aggregate);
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
		byId("status").textContent = `${state.chosen.name} has no box of its own here.`;
	}
}

function zoomToChosen() {
	if (shownChart.cursor) shownChart.zoomTo(shownChart.cursor.box);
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
}

// Self times add up; totals would count nested matches twice.
function showMatches() {
	const matches = [...(state.matches ?? [])];
	const self = matches.reduce((sum, fn) => sum + fn.self_ns, 0);
	byId("matches").textContent = state.matches
		? `${countText(matches.length, "function")}, self ${durationText(self)} (${percentText(self, data.summary.total_ns)})`
		: "";
	shownChart.draw();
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
		...Object.fromEntries(TABS.map((_, index) => [index + 1, () => showTab(index)])),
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
		{ type: "button", role: "tab", onclick: () => showTab(index) },
		tab.title,
	);
	byId("tabs").append(tab.button);
});
showSummary();
showTable(zoomToChosen);
showDetails();
showTab(0);
listen("choice", (source) => (source === "chart" ? shownChart.draw() : pointAtChosen()));
listen("search", showMatches);
controlByMouse(() => shownChart);
controlByKeys(() => shownChart);
controlSearch();
controlPage();
new ResizeObserver(() => shownChart.draw()).observe(byId("chart"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
	drawLegend();
	shownChart.draw();
});
byId("chart").focus({ focusVisible: false });
