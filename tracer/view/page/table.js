// The table of functions. Only the rows in view are elements, so any number of them is quick.

import { byId, element, metered, onKeys } from "./dom.js";
import { data, errorMark, functions, marksOf } from "./model.js";
import { makeHandle } from "./resize.js";
import { choose, listen, state } from "./state.js";
import { countText, durationText, percentText } from "./units.js";

// As in page.css.
const ROW_HEIGHT = 22;
const TITLE_HEIGHT = 28;

const LEAST_COLUMN = 40;
const NAME_WIDTH = 120;
const SHARES = { total_percent: ["Total %", "total_ns"], self_percent: ["Self %", "self_ns"] };

// A column for one of the fields that `ftr report` shows, by its key.
function fieldColumn(name) {
	if (name in SHARES) {
		const [title, key] = SHARES[name];
		const { total_ns: whole } = data.summary;
		return { title, key, whole, width: 66, text: (fn) => percentText(fn[key], whole) };
	}
	const field = data.fields.find(({ key }) => key === name);
	const time = /^(total|self)_ns$/.exec(name)?.[1];
	const unit = name.endsWith("_ns") ? durationText : countText;
	const text = (fn) => unit(fn[name]) + (time ? errorMark(fn, time) : "");
	return field && { title: field.title.replace(" time", ""), key: name, width: 88, text };
}

const COLUMNS = [
	{ title: "Function", key: "name", isText: true, text: (fn) => fn.name + marksOf(fn) },
	...data.table.map(fieldColumn),
	functions.some((fn) => fn.file) && {
		title: "File",
		key: "file",
		isText: true,
		width: 120,
		text: (fn) => fn.file.split("/").at(-1),
	},
].filter(Boolean);

const order = { column: COLUMNS.find(({ key }) => key === data.sort), isAscending: false };
order.column ??= COLUMNS[0];
let listed = [];

function cellOf(fn, column) {
	const cell = element("td", {}, fn[column.key] === null ? "-" : column.text(fn));
	if (column.isText) Object.assign(cell, { title: fn[column.key], className: "text" });
	return column.whole ? metered(cell, fn[column.key], column.whole) : cell;
}

function rowOf(fn) {
	const properties = {
		className: "function",
		ariaCurrent: fn === state.chosen,
		onclick: () => choose(fn, "table"),
	};
	return element("tr", properties, ...COLUMNS.map((column) => cellOf(fn, column)));
}

function spacer(rows) {
	return element("tr", { ariaHidden: true, style: `height: ${rows * ROW_HEIGHT}px` });
}

function drawRows() {
	const { scrollTop, clientHeight } = byId("functions");
	const count = Math.ceil(clientHeight / ROW_HEIGHT) + 1;
	const first = Math.max(Math.min(Math.floor(scrollTop / ROW_HEIGHT), listed.length - count), 0);
	const shown = listed.slice(first, first + count);
	byId("rows").replaceChildren(
		spacer(first),
		...shown.map(rowOf),
		spacer(listed.length - first - shown.length),
	);
}

function revealChosen() {
	const frame = byId("functions");
	const top = listed.indexOf(state.chosen) * ROW_HEIGHT;
	const least = top + ROW_HEIGHT + TITLE_HEIGHT - frame.clientHeight;
	if (top >= 0) frame.scrollTop = Math.min(Math.max(frame.scrollTop, least), top);
	drawRows();
}

function listFunctions() {
	const { key } = order.column;
	const sign = order.isAscending ? 1 : -1;
	listed = [...(state.matches ?? functions)];
	listed.sort((a, b) => sign * ((a[key] > b[key]) - (a[key] < b[key])));
	COLUMNS.forEach((column, i) => {
		const direction = order.isAscending ? "ascending" : "descending";
		byId("titles").children[i].ariaSort = column === order.column ? direction : null;
	});
	byId("functions").scrollTop = 0;
	drawRows();
}

function sortBy(column) {
	order.isAscending = column === order.column ? !order.isAscending : Boolean(column.isText);
	order.column = column;
	listFunctions();
}

// The names take the room that is left, until the user gives them a width.
function sizeColumns() {
	const sum = COLUMNS.reduce((total, { width }) => total + (width ?? NAME_WIDTH), 0);
	const { style } = byId("titles").closest("table");
	style.minWidth = `${sum}px`;
	style.width = COLUMNS[0].width ? `${sum}px` : "100%";
	COLUMNS.forEach(({ width }, i) => {
		byId("titles").children[i].style.width = width ? `${width}px` : "";
	});
}

function titleOf(column) {
	const button = element("button", { type: "button", onclick: () => sortBy(column) }, column.title);
	const title = element("th", { className: column.isText ? "text" : "" }, button);
	const setWidth = (width) => {
		COLUMNS[0].width ??= byId("titles").firstChild.offsetWidth;
		column.width = Math.max(width, LEAST_COLUMN);
		sizeColumns();
	};
	const handle = element("span", { className: "column-edge" });
	title.append(makeHandle(handle, "X", () => title.offsetWidth, setWidth));
	return title;
}

export function moveInTable(step) {
	const index = Math.min(Math.max(listed.indexOf(state.chosen) + step, 0), listed.length - 1);
	if (listed.length) choose(listed[index], "table");
}

// Enter and a double click on a row call zoomToChosen.
export function showTable(zoomToChosen) {
	const frame = byId("functions");
	const page = () => Math.floor((frame.clientHeight - TITLE_HEIGHT) / ROW_HEIGHT);
	byId("titles").append(...COLUMNS.map(titleOf));
	sizeColumns();
	onKeys(frame, {
		ArrowUp: () => moveInTable(-1),
		ArrowDown: () => moveInTable(1),
		PageUp: () => moveInTable(-page()),
		PageDown: () => moveInTable(page()),
		Home: () => moveInTable(-Infinity),
		End: () => moveInTable(Infinity),
		Enter: (event) => event.target === frame && zoomToChosen(),
	});
	byId("rows").addEventListener("click", (event) => event.detail === 2 && zoomToChosen());
	frame.addEventListener("scroll", drawRows);
	new ResizeObserver(drawRows).observe(frame);
	listen("choice", revealChosen);
	listen("search", () => {
		listFunctions();
		revealChosen();
	});
	listFunctions();
}
