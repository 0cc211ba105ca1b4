// The top of the page: what was traced, and whatever makes the figures less than the whole truth.

import { byId, element, figure } from "./dom.js";
import { data, functions } from "./model.js";
import { countText, durationText, percentText } from "./units.js";

function overheadFigure({ overhead }) {
	if (!overhead) return "";
	return figure(
		overhead.compensated ? "Overhead, taken out" : "Overhead, included",
		percentText(overhead.tracer_cpu_ns, overhead.cpu_ns),
	);
}

function contextOf(summary) {
	return [
		summary.ending,
		summary.merged_hosts && `merged from traces on ${summary.merged_hosts}`,
		...summary.filter_caveats,
		...summary.remarks,
		...summary.overhead_caveats,
	];
}

function threadFigures({ threads, runs }) {
	if (runs <= 1) return [figure("Threads", countText(threads))];
	return [
		figure("Runs", countText(runs)),
		figure("Threads in a run", countText(Math.round(threads / runs))),
	];
}

function warningsOf(summary) {
	return [
		summary.killed && `The program was ${summary.ending}.`,
		...summary.other_caveats,
		!functions.length && "There are no calls to show; 'ftr info' describes the trace.",
	];
}

export function showSummary() {
	const { summary } = data;
	const spread =
		summary.total_spread_ns && summary.calls ? ` ± ${durationText(summary.total_spread_ns)}` : "";
	document.title = `${summary.command_text} – ftr`;
	byId("command").textContent = summary.command_text || "ftr";
	byId("context").textContent = contextOf(summary)
		.filter(Boolean)
		.map((text) => text.replace(/(\w)\.$/, "$1"))
		.join(" · ");
	byId("figures").append(
		figure(
			summary.cpu_only ? "CPU time" : "Time",
			durationText(summary.total_ns) + spread,
			"Summed over the threads.",
		),
		summary.calls || !summary.samples ? figure("Calls", countText(summary.calls)) : "",
		summary.samples ? figure("Samples", countText(summary.samples)) : "",
		figure("Functions", countText(functions.length)),
		...threadFigures(summary),
		summary.calls || summary.lost_calls ? figure("Lost calls", countText(summary.lost_calls)) : "",
		overheadFigure(summary),
	);
	for (const text of warningsOf(summary).filter(Boolean))
		byId("warnings").append(element("li", {}, text));
}
