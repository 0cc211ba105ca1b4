// A call tree as a scene for the chart; chart.js says what a scene has.

import { functionsById, items } from "./model.js";
import { countText, durationText, percentText } from "./units.js";

function readNodes(flame) {
	const nodes = [];
	for (const [parent, id, calls, time, self] of items(flame.nodes, 5)) {
		const fn = functionsById.get(id);
		const kind = fn?.kind ?? (nodes.length ? "merged" : "all");
		const name = fn?.name ?? (nodes.length ? `${countText(calls)} more` : "all");
		const node = { fn, kind, name, calls, time, self, children: [] };
		nodes[parent]?.children.push(node);
		nodes.push(node);
	}
	return nodes;
}

// Widest first, and merged paths last. Medians need not add up, so children may have to shrink.
function placeChildren(node) {
	const sum = node.children.reduce((total, child) => total + child.time, 0);
	const scale = (node.end - node.start) / Math.max(node.time, sum, 1);
	let start = node.start;
	node.children.sort((a, b) => !a.fn - !b.fn || b.time - a.time);
	for (const child of node.children) {
		child.start = start;
		start += child.time * scale;
		child.end = start;
	}
}

function describeNode(node, whole, isReversed) {
	const time = `${durationText(node.time)} (${percentText(node.time, whole)})`;
	if (node.kind === "merged")
		return `${time} in ${countText(node.calls, "path")} too small to keep`;
	if (node.kind === "all") return time;
	const calls = node.calls ? `, ${countText(node.calls, "call")}` : "";
	return isReversed
		? `this path: ${time} of the top row's self time${calls}`
		: `this path: ${time}, self ${durationText(node.self)}${calls}`;
}

export function flameScene(flame, isReversed) {
	const [root] = readNodes(flame);
	const rows = [];
	Object.assign(root, { start: 0, end: root.time });
	for (
		let boxes = root.time ? [root] : [];
		boxes.length;
		boxes = boxes.flatMap((node) => node.children)
	) {
		boxes.forEach(placeChildren);
		rows.push({ boxes });
	}
	return {
		rows,
		start: 0,
		end: root.time,
		homes: isReversed ? root.children : [],
		describe: (node) => describeNode(node, root.time, isReversed),
		note: flame.threshold_ns
			? `Paths under ${durationText(flame.threshold_ns)} are merged.`
			: "Every path is shown.",
	};
}
