// Each thread's calls and waits in time, as a scene for the chart.

import { data, functionsById, items } from "./model.js";
import { countText, durationText, instantText } from "./units.js";

const FOLDED_LEVELS = 2;

function threadTitle(thread) {
	const process = thread.pid === thread.tid ? "" : ` of process ${thread.pid}`;
	const run = data.summary.runs > 1 ? `, run ${thread.run}` : "";
	const origin = thread.origin ? ` (${thread.origin})` : "";
	return `${thread.name} – thread ${thread.tid}${process}${run}${origin}`;
}

function timelineNote(timeline) {
	const threshold = durationText(timeline.threshold_ns);
	const waits = data.summary.has_waits ? ", and such waits left out" : "";
	return [
		timeline.threshold_ns ? `Calls under ${threshold} are merged${waits}.` : "",
		timeline.too_deep
			? `Left out: ${countText(timeline.too_deep, "call")} below level ${countText(timeline.levels)}.`
			: "",
		timeline.threshold_ns || timeline.too_deep ? "" : "Every call is shown.",
		timeline.further_marks ? `Left out: ${countText(timeline.further_marks, "mark")}.` : "",
		data.summary.samples ? "Samples are not." : "",
		data.summary.retimed && timeline.threads.length > 1
			? "Each thread has its own adjusted clock."
			: "",
	]
		.filter(Boolean)
		.join(" ");
}

function describeSpan(span) {
	const { threads } = data.timeline;
	const thread = threads.length > 1 ? `, in ${threadTitle(threads[span.thread])}` : "";
	const start = instantText(span.start);
	if (span.kind === "mark") return `a mark at ${start}${thread}`;
	const isShort = span.kind === "merged" || span.isLoose;
	const remark = isShort ? ", too short to draw" : span.calls === 0 ? ", resumed" : "";
	const { overhead, retimed } = data.summary;
	const clock = span.fn && overhead?.compensated && !retimed ? " with the tracer's time" : "";
	return `${span.fn ? "this call: " : ""}${durationText(span.time)}${clock}, from ${start}${remark}${thread}`;
}

// The place of one of a function's examples. If the call was merged, it gets a box in no row.
function placeCall(scene, lanes, fn, { thread, level, start, time }) {
	const lane = lanes[thread];
	if (lane.isFolded) scene.fold(lane);
	const own = lane.levels[Math.min(level, lane.levels.length - 1)];
	const box = own?.boxes.find((other) => other.fn === fn && other.start === start);
	const loose = { fn, kind: fn.kind, name: fn.name, thread, time, start, end: start + time };
	return own && { row: scene.rows.indexOf(own), box: box ?? { ...loose, isLoose: true } };
}

function rowsOf(lane) {
	const { thread, marks, waits, levels, isFolded } = lane;
	return [
		{ title: `${isFolded ? "▸" : "▾"} ${threadTitle(thread)}`, lane, boxes: [] },
		...(marks.length ? [{ boxes: marks }] : []),
		...(waits.length ? [{ boxes: waits, areWaits: true }] : []),
		...(isFolded ? levels.slice(0, FOLDED_LEVELS) : levels),
	];
}

export function timelineScene() {
	const { timeline } = data;
	const lanes = timeline.threads.map((thread) => ({ thread, marks: [], waits: [], levels: [] }));
	let rows = null;
	let [first, last] = [Infinity, 0];
	for (const [thread, level, id, calls, start, time] of items(timeline.calls, 6)) {
		const fn = functionsById.get(id);
		const name = fn?.name ?? countText(calls, "call");
		const { levels } = lanes[thread];
		while (levels.length <= level) levels.push({ boxes: [] });
		levels[level].boxes.push({
			fn,
			kind: fn?.kind ?? "merged",
			name,
			thread,
			calls,
			time,
			start,
			end: start + time,
		});
		first = Math.min(first, start);
		last = Math.max(last, start + time);
	}
	for (const [thread, isPreempted, id, start, time] of items(timeline.waits, 5)) {
		const kind = isPreempted ? "preempted" : "blocked";
		const name = functionsById.has(id) ? `${kind} in ${functionsById.get(id).name}` : kind;
		lanes[thread].waits.push({ kind, name, thread, time, start, end: start + time });
	}
	for (const [, start] of items(timeline.marks, 3)) {
		first = Math.min(first, start);
		last = Math.max(last, start + 1);
	}
	// A mark's box is the room for its text.
	for (const [thread, start, name] of items(timeline.marks, 3)) {
		const { marks } = lanes[thread];
		if (marks.length) marks.at(-1).end = start;
		marks.push({ kind: "mark", name, thread, time: 0, start, end: last });
	}
	return {
		get rows() {
			rows ??= lanes.filter((lane) => lane.levels.length || lane.marks.length).flatMap(rowsOf);
			return rows;
		},
		fold(lane) {
			const isFolded = !(lane ? lane.isFolded : lanes.every((other) => other.isFolded));
			for (const each of lane ? [lane] : lanes) each.isFolded = isFolded;
			rows = null;
		},
		placeCall(fn, call) {
			return placeCall(this, lanes, fn, call);
		},
		start: Math.min(first, last),
		end: last,
		homes: [],
		hasAxis: true,
		describe: describeSpan,
		note: timelineNote(timeline),
	};
}
