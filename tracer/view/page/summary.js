// The top of the page: what was traced, and whatever makes the figures less than the whole truth.

import { byId, element, figure } from "./dom.js";
import { data, functions } from "./model.js";
import { countText, durationText, percentText } from "./units.js";

function overheadFigure({ overhead, overhead_caveats }) {
	if (!overhead)
		return figure("Overhead", "unknown", "The trace does not say what its hooks cost.");
	return figure(
		overhead.compensated ? "Overhead, taken out" : "Overhead, included",
		percentText(overhead.tracer_cpu_ns, overhead.cpu_ns),
		overhead_caveats.join(" "),
	);
}

function contextOf(summary) {
	const isSampledOnly = summary.samples && !summary.calls;
	return [
		summary.ending,
		summary.merged_hosts && `merged from traces on ${summary.merged_hosts}`,
		summary.runs > 1 &&
			`${isSampledOnly ? "means" : "medians"} of ${countText(summary.runs, "run")}`,
		...summary.filter_caveats,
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
	const spread = summary.runs > 1 ? ` ± ${durationText(summary.total_spread_ns)}` : "";
	document.title = `${summary.command_text} – ftr`;
	byId("command").textContent = summary.command_text || "ftr";
	byId("context").textContent = contextOf(summary).filter(Boolean).join(" · ");
	byId("figures").append(
		figure(
			summary.cpu_only ? "CPU time" : "Time",
			durationText(summary.total_ns) + spread,
			"Summed over the threads.",
		),
		figure("Calls", countText(summary.calls)),
		summary.samples ? figure("Samples", countText(summary.samples)) : "",
		figure("Functions", countText(functions.length)),
		figure("Threads", countText(summary.threads)),
		figure("Lost calls", countText(summary.lost_calls)),
		overheadFigure(summary),
	);
	for (const text of warningsOf(summary).filter(Boolean))
		byId("warnings").append(element("li", {}, text));
}
