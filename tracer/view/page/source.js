// A function's annotated source, which the page has only if it was made with --source.

import { element, metered } from "./dom.js";
import { data, items } from "./model.js";
import { countText, durationText, percentText } from "./units.js";

function lineOf([number, text, calls, time, weight], source, fn) {
	const share = source.weight ? percentText(weight, source.weight) : "";
	const row = element(
		"div",
		{ className: "line" },
		element("span", {}, weight ? share : ""),
		element("span", {}, calls ? countText(calls, "call") : ""),
		element("span", {}, calls ? durationText(time) : ""),
		element("span", { className: "faint" }, number || ""),
		element("code", {}, text),
	);
	return source.weight ? metered(row, weight, source.weight) : metered(row, time, fn.total_ns);
}

export function sourceOf(fn) {
	const source = data.sources.find(({ functions }) => functions.includes(fn.id));
	if (!source) return [];
	const title = `Source, with each line's ${source.weight ? "share of the samples, and its " : ""}calls`;
	const lines = [...items(source.lines, 5)].map((line) => lineOf(line, source, fn));
	return [
		element("h3", {}, title),
		element("div", { id: "source", style: `--share-width: ${source.weight ? 50 : 0}px` }, ...lines),
	];
}
